"""ONNX Runtime, without the telemetry that its builds send by default."""

import os

# Only this, set before the import, keeps it from starting at all.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")

import onnxruntime

__all__ = ["onnxruntime"]
