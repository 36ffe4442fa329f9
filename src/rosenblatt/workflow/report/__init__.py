"""Results in words and tables, for the terminal and the page alike, and the page itself, with its pictures."""
