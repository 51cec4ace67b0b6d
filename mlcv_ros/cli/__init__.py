"""The mlcv command."""
