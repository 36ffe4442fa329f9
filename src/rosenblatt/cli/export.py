"""rosenblatt export"""

from pathlib import Path

from rosenblatt.cli import console
from rosenblatt.cli.options import Force
from rosenblatt.system.atomic import atomic_write
from rosenblatt.system.outputs import check_outputs


def export(model: Path, /, *, out: Path, float32: bool = False, encoded: bool = False, force: Force = False) -> None:
    """Write a model in the ONNX format.

    Parameters
    ----------
    model
        A model file.
    out
        The .onnx file to write.
    float32
        Take float32 input, not float64.
    encoded
        Take one matrix of features that are encoded already, not the raw columns.
    """
    from rosenblatt.export import describe_inputs, to_onnx
    from rosenblatt.modelfile import load_model

    check_outputs([(out, "onnx")], [model], force=force)
    learner = load_model(model)
    exported = to_onnx(learner, "float32" if float32 else "float64", encoded=encoded)
    with atomic_write(out) as file:
        file.write(exported.SerializeToString())
    console.tell(f"Wrote {out}. {describe_inputs(exported)}")
