"""Threads, progress, paths, optional dependencies and safe writing."""
