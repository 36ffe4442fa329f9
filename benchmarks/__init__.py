"""Whole public calls, timed beside a peer's in the same run. `python -m benchmarks --help` lists the options."""
