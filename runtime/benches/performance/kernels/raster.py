"""OpenCV's arithmetic and resampling at each depth, into arrays that it already has."""

import cv2
import numpy as np
from shared import Image, Work


def subtract(frame: Image, dtype: str) -> Work:
    a, b, out = frame.astype(dtype), frame[::-1].astype(dtype), frame.astype(dtype)
    return lambda: cv2.subtract(a, b, out)


def threshold(frame: Image, dtype: str) -> Work:
    """Its result has the input's depth: that is much quicker than `compare`, which gives bytes."""
    a, out = frame.astype(dtype), frame.astype(dtype)
    return lambda: cv2.threshold(a, 127, 255, cv2.THRESH_BINARY, out)


def rescale(frame: Image, dtype: str) -> Work:
    a, out = frame.astype(dtype), frame.copy()
    return lambda: cv2.convertScaleAbs(a, out, 0.7, 3.0)


def remap(frame: Image, dtype: str, sampling: str) -> Work:
    a, out = frame.astype(dtype), frame.astype(dtype)
    y, x = np.indices(frame.shape, np.float32)
    across, down = 0.8 * x + 0.1 * y, 0.8 * y + 0.1 * (frame.shape[1] - x)
    is_nearest = sampling == "nearest"
    whole, parts = cv2.convertMaps(across, down, cv2.CV_16SC2, nninterpolation=is_nearest)
    return lambda: cv2.remap(a, whole, parts, cv2.INTER_NEAREST if is_nearest else cv2.INTER_LINEAR, out)
