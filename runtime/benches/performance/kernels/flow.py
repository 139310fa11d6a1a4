"""OpenCV's dense flow, from the frame before. Like ours, it is given colour."""

import cv2
from shared import Image, Work


def following(frame: Image, method: cv2.DenseOpticalFlow) -> Work:
    greys = [cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY)]

    def work() -> object:
        greys.append(cv2.cvtColor(frame, cv2.COLOR_RGB2GRAY))
        return method.calc(greys.pop(0), greys[0], None)

    return work


def deep_flow(frame: Image) -> Work:
    if not hasattr(cv2, "optflow"):
        raise ImportError("DeepFlow is in opencv-contrib")
    return following(frame, cv2.optflow.createOptFlow_DeepFlow())


def dis(frame: Image) -> Work:
    return following(frame, cv2.DISOpticalFlow_create(cv2.DISOPTICAL_FLOW_PRESET_MEDIUM))
