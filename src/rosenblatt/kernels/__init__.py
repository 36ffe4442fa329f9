"""Compiled loops. They trust their input, allocate nothing, fill arrays in place and return scalars."""
