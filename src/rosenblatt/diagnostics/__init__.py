"""Why training does or does not converge. Arrays go in and frozen records come out."""
