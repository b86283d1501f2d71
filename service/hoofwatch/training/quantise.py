"""Makes the 8-bit networks that serve from the trained ones. They run much faster."""

from collections.abc import Iterable
from pathlib import Path
from tempfile import TemporaryDirectory

import onnxruntime
from onnxruntime import quantization

from hoofwatch.arrays import Image
from hoofwatch.evidence.network import FINDER_FILE, MAPPER_FILE, as_input
from hoofwatch.training.collage import Collage
from hoofwatch.training.onnx_files import trained_file

_SAMPLES = 96


def quantise_networks(folder: Path, collage: Collage) -> None:
    _quantise(folder, MAPPER_FILE, (collage.crop()[0][..., :3] for _ in range(_SAMPLES)))
    _quantise(folder, FINDER_FILE, (collage.frame()[0] for _ in range(_SAMPLES)))


class _Samples:
    def __init__(self, pictures: Iterable[Image]) -> None:
        self._inputs = (as_input(bgr) for bgr in pictures)

    def get_next(self) -> dict[str, Image] | None:
        return next(self._inputs, None)


def _quantise(folder: Path, name: str, pictures: Iterable[Image]) -> None:
    with TemporaryDirectory() as scratch:
        options = onnxruntime.SessionOptions()
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        options.optimized_model_filepath = f"{scratch}/folded.onnx"
        onnxruntime.InferenceSession(trained_file(folder, name), options, ["CPUExecutionProvider"])
        quantization.quantize_static(
            options.optimized_model_filepath,
            folder / name,
            _Samples(pictures),
            quant_format=quantization.QuantFormat.QOperator,
            op_types_to_quantize=["Conv", "Relu", "Add", "Resize"],
            activation_type=quantization.QuantType.QUInt8,
            weight_type=quantization.QuantType.QInt8,
            per_channel=True,
            # Without VNNI instructions, x86 saturates sums of products of full 8-bit weights.
            reduce_range=True,
            # The mean of each picture's extremes: one outlier would otherwise coarsen every step.
            extra_options={"CalibMovingAverage": True},
        )
