"""Files and frames as batches of typed columns.

`files` opens each file as a `Source`, which cuts it into pieces and reads each piece to a `Block` of cells. `facts`
notes what each column holds, and `cells` chooses its type from that. `loading` takes files and frames down
one road to a `Table`, whose columns are `Batches`. `predicting` writes a model's output beside a file's own cells.
"""
