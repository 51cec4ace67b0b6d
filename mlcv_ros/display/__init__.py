"""Scenes for the eyes of sighted helpers: ROS messages, recordings and pictures."""
