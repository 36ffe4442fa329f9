"""Pictures of the data, of the model and of how it learned."""
