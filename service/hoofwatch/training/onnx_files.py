"""Networks to ONNX files and back, so that a shipped model can be adapted to a farm."""

from pathlib import Path

import onnx
import torch
from onnx import numpy_helper

from hoofwatch.evidence.picture import Size
from hoofwatch.training.architecture import CowNet


def trained_file(folder: Path, name: str) -> Path:
    """The full-precision weights of a network, which only training reads."""
    return (folder / name).with_suffix(".float.onnx")


def export(net: CowNet, size: Size, path: Path, any_size: bool) -> None:
    """Weights keep their names, and batch norms stay apart: ONNX Runtime folds them as it loads."""
    torch.onnx.export(
        net.cpu().eval(),
        (torch.zeros(1, size[1], size[0], 4, dtype=torch.uint8),),
        path,
        input_names=["bgra"],
        output_names=["maps"],
        dynamic_axes={"bgra": {1: "height", 2: "width"}} if any_size else None,
        do_constant_folding=False,
        training=torch.onnx.TrainingMode.PRESERVE,
        dynamo=False,
    )


def restore(net: CowNet, path: Path) -> None:
    stored = {each.name: numpy_helper.to_array(each) for each in onnx.load(path).graph.initializer}
    weights = net.state_dict()
    for name in weights.keys() - {name for name in weights if name.endswith("batches_tracked")}:
        weights[name].copy_(torch.tensor(stored[name]))
