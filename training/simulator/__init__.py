"""Furnished rooms, seen through an imperfect depth camera."""
