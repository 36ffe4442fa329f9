"""The view of a table has moved to `rosenblatt.io.frame`. This file goes once nothing imports it."""

from rosenblatt.io.frame import Column, Frame, is_table, labels_of, names_of

__all__ = ["Column", "Frame", "is_table", "labels_of", "names_of"]
