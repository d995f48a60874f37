"""From a file's bytes to blocks, and holes for a model to fill. A reader never calls a model."""
