"""OpenCV's semi-global matcher, in its quickest mode."""

import cv2
from shared import Image, Work


def sgbm(pair: Image, disparities: int) -> Work:
    left, right = pair.reshape(2, -1, *pair.shape[1:])
    matcher = cv2.StereoSGBM_create(0, disparities, 3, 108, 432, 1, 15, 10, 100, 2, cv2.STEREO_SGBM_MODE_SGBM_3WAY)
    out = matcher.compute(left, right)
    return lambda: matcher.compute(left, right, out)
