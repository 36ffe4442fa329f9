"""People's files as typed columns.

`files` opens each file as a `Source`, which cuts it into pieces and reads each piece to a `Block` of cells. `facts`
notes what each column holds, and `cells` chooses its type from that. `loading` and `predicting` drive them.
"""
