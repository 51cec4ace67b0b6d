"""The picture models: things by name, their states and their text, placed by depth."""
