"""Reading a fitted model: why a row got its score, and which columns matter."""
