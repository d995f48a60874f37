"""PowerPoint decks, read straight from their XML parts."""
