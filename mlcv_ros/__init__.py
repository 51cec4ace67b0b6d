"""Finds, captions and speaks the objects and hazards in a depth camera's point cloud."""
