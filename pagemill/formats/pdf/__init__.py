"""PDFs, through PyMuPDF. It is AGPL or commercial, so nothing outside this package imports it."""
