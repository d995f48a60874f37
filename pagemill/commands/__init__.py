"""What each command does, for the command line and for Python alike: one file a command."""
