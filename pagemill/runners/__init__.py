"""Where the stages run: in this process, on Ray Data, or behind Ray Serve."""
