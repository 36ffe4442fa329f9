"""People's files as features and targets.

A `Source` cuts a file into pieces, and reads each piece to a `Block` of cells. `survey` notes what each column
holds, and `recipe` decides from that how columns become features. `loading` and `predicting` drive them.
"""
