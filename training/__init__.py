"""Simulated rooms, losses, training stages and metrics."""
