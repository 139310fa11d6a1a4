"""OpenCV's quickest way from a picture to line segments."""

import cv2
from cv2 import ximgproc
from shared import Image, Work


def lines(frame: Image, min_length: int) -> Work:
    detector = ximgproc.createFastLineDetector(min_length)
    return lambda: detector.detect(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY))
