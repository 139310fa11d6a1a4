"""OpenCV's conversions, into arrays that are already there."""

import cv2
from shared import Image, Work


def pixels(frame: Image, width: int) -> Image:
    return frame.reshape(len(frame), width, -1)


def colours(frame: Image, width: int, name: str) -> Work:
    source, code = pixels(frame, width), getattr(cv2, f"COLOR_{name}")
    out = cv2.cvtColor(source, code)
    return lambda: cv2.cvtColor(source, code, out)


def scale(frame: Image, width: int, size: list[int], is_i420: bool) -> Work:
    source = pixels(frame, width)
    decode: Work = colours(frame, width, "YUV2RGB_I420") if is_i420 else lambda: source
    out = cv2.resize(decode(), size)
    return lambda: cv2.resize(decode(), size, out, interpolation=cv2.INTER_AREA)


def turn(frame: Image, width: int) -> Work:
    source = pixels(frame, width)
    out = cv2.rotate(source, cv2.ROTATE_90_CLOCKWISE)
    return lambda: cv2.rotate(source, cv2.ROTATE_90_CLOCKWISE, out)


def pack(frame: Image, width: int) -> Work:
    planes = list(frame.reshape(3, -1, width))
    out = cv2.merge(planes)
    return lambda: cv2.merge(planes, out)
