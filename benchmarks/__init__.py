"""Rosenblatt beside its peers. Run `make bench`."""
