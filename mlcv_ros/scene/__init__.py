"""What is around the user: hazards, tracked objects and checked captions."""
