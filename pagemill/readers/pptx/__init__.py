"""PowerPoint decks, through python-pptx."""
