"""The files that `parse --to` and `export` write, in a folder that may hold the user's too."""
