"""Image files: PNG, JPEG, TIFF, GIF, WebP and BMP."""
