"""Losses, penalties, and the solvers that take them."""
