"""Bytes, files and bags become clouds; poses and the floor give them a frame."""
