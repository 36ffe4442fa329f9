"""rosenblatt export"""

from pathlib import Path

from rosenblatt.cli import console
from rosenblatt.cli.options import Force
from rosenblatt.system.atomic import atomic_write
from rosenblatt.system.outputs import check_outputs
from rosenblatt.wording import counted, listed, quoted


def export(model: Path, /, *, out: Path, float32: bool = False, force: Force = False) -> None:
    """Write a model in the ONNX format.

    Parameters
    ----------
    model
        A model file.
    out
        The .onnx file to write.
    float32
        Take float32 input, not float64.
    """
    from rosenblatt.export import to_onnx
    from rosenblatt.modelfile import load_model

    check_outputs([(out, "onnx")], [model], force=force)
    learner = load_model(model)
    exported = to_onnx(learner, "float32" if float32 else "float64")
    with atomic_write(out) as file:
        file.write(exported.SerializeToString())
    names = listed(map(quoted, getattr(learner, "feature_names_in_", ())))
    console.tell(f"Wrote {out}. Its input X has {counted(learner.n_features_in_, 'column')}{names and ': ' + names}.")
