"""Lameness detection and cow identification from a camera on the parlour's exit lane."""

import os

# ONNX Runtime reports usage to its maker unless this is set before it loads. Nothing leaves a farm.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
