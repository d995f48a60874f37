"""Reads PowerPoint decks straight from their XML parts."""
