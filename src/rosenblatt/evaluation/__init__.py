"""How good a model is: arrays in, frozen records out."""
