"""Data sets: their readers, their prepared forms, and what they hand to training."""
