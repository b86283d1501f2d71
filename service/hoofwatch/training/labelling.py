"""Masks for unlabelled pictures, from a detector's boxes and a promptable segmenter.

These models are far too slow to serve. They label a few hundred pictures once, and the small
networks learn from the result. Everything made here is model-labelled.
"""

import numpy as np
import torch
from numpy.typing import NDArray
from transformers import AutoImageProcessor, DetrForObjectDetection, Sam2Model, Sam2Processor

DETECTOR = "facebook/detr-resnet-50"
SEGMENTER = "facebook/sam2.1-hiera-tiny"
# The detector often takes a dark or oblique cow for one of these, and a dairy has neither.
COW_CLASSES = {"cow", "horse"}
MIN_CONFIDENCE = 0.7
MAX_SHARED_AREA = 0.5


class Labeller:
    """Gives each cow in a picture her own number in a mask."""

    def __init__(self) -> None:
        size = {"shortest_edge": 448, "longest_edge": 800}
        self._detector_input = AutoImageProcessor.from_pretrained(DETECTOR, size=size)
        self._detector = DetrForObjectDetection.from_pretrained(DETECTOR).eval()
        self._segmenter_input = Sam2Processor.from_pretrained(SEGMENTER)
        self._segmenter = Sam2Model.from_pretrained(SEGMENTER).eval()

    def label(self, bgr: NDArray[np.uint8]) -> NDArray[np.uint8]:
        """Return (height, width): 0 for background and 1, 2, ... for the cows, largest first."""
        rgb = np.ascontiguousarray(bgr[..., ::-1])
        labels = np.zeros(rgb.shape[:2], np.uint8)
        with torch.inference_mode():
            boxes = self._boxes(rgb)
            masks = self._masks(rgb, boxes) if boxes else []
        for mask in sorted(masks, key=np.sum, reverse=True):
            if mask.any() and (labels[mask] > 0).mean() < MAX_SHARED_AREA:
                labels[mask & (labels == 0)] = labels.max() + 1
        return labels

    def _boxes(self, rgb: NDArray[np.uint8]) -> list[list[float]]:
        outputs = self._detector(**self._detector_input(images=rgb, return_tensors="pt"))
        (found,) = self._detector_input.post_process_object_detection(
            outputs, threshold=MIN_CONFIDENCE, target_sizes=[rgb.shape[:2]]
        )
        names = self._detector.config.id2label or {}
        return [
            box.tolist()
            for box, label in zip(found["boxes"], found["labels"], strict=True)
            if names[int(label)] in COW_CLASSES
        ]

    def _masks(self, rgb: NDArray[np.uint8], boxes: list[list[float]]) -> list[NDArray[np.bool_]]:
        inputs = self._segmenter_input(images=rgb, input_boxes=[boxes], return_tensors="pt")
        with torch.autocast("cpu", torch.bfloat16):
            logits = self._segmenter(**inputs, multimask_output=False).pred_masks
        (masks,) = self._segmenter_input.post_process_masks(
            logits.float(), inputs["original_sizes"]
        )
        return list(masks[:, 0].numpy())
