"""OpenCV's semi-global matcher, in its quickest mode, and its remapping."""

import cv2
import numpy as np
from shared import Image, Work


def sgbm(pair: Image, disparities: int) -> Work:
    left, right = pair.reshape(2, -1, *pair.shape[1:])
    matcher = cv2.StereoSGBM_create(0, disparities, 3, 108, 432, 1, 15, 10, 100, 2, cv2.STEREO_SGBM_MODE_SGBM_3WAY)
    out = matcher.compute(left, right)
    return lambda: matcher.compute(left, right, out)


def remap(grey: Image) -> Work:
    """The same slight turn as ours, from a map in fixed point."""
    y, x = np.indices(grey.shape, np.float32)
    whole, fraction = cv2.convertMaps(0.98 * x + 0.01 * y, 0.98 * y + 0.01 * x, cv2.CV_16SC2)
    out = grey.copy()
    return lambda: cv2.remap(grey, whole, fraction, cv2.INTER_LINEAR, out)
