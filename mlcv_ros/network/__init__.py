"""Multi-level context voting for 3D dense captioning."""
