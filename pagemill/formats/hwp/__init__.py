"""한글 documents. HWP 5 is converted to the XML of HWPX, so that one reader serves both."""
