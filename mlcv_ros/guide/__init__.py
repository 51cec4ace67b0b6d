"""What to say, when to say it, and the voice that does."""
