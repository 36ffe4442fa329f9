"""A table in; a model, scores and findings out. Each command makes one call here, and prints what it gives."""
