"""Reads mail: MIME messages, Outlook's items, and mailboxes."""
