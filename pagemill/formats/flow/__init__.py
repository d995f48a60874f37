"""What the readers of texts with no pages share: Word, HWP, web pages and mail."""
