"""Tables: `ruled` and `aligned` find where they are, and `cells` reads either kind."""
