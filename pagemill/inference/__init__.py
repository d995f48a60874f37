"""Models that read images or embed text, behind one engine protocol."""
