"""What Office Open XML formats (PowerPoint, Word, Excel) share: the package and DrawingML."""
