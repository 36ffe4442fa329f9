"""Evidence that a score flatters the model, from a random `sample` of the rows.

Each check pairs rows that have something in common, and asks how alike their targets or errors are (`pairs`).
`model_selection/checks.py` scores the model again where one of them finds something.
"""
