"""OpenCV's usual background model, and its search for a patch."""

import cv2
from shared import Image, Work


def mog2(frame: Image, median: int) -> Work:
    model = cv2.createBackgroundSubtractorMOG2()
    mask = model.apply(frame)
    if not median:
        return lambda: model.apply(frame, mask)
    out = mask.copy()
    return lambda: cv2.medianBlur(model.apply(frame, mask), median, out)


def patch(frame: Image, corner: int, reach: int) -> Work:
    inner, outer = slice(corner, corner + 8), slice(corner - reach, corner + reach + 8)
    return lambda: cv2.minMaxLoc(cv2.matchTemplate(frame[outer, outer], frame[inner, inner], cv2.TM_SQDIFF))
