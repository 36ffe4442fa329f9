"""A fitted model outside Python: the model file, and exports for other tools."""
