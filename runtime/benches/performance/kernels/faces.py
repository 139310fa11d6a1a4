"""OpenCV's detector, with the same cascade."""

import cv2
from shared import Image, Work


def detect(frame: Image, cascade: str, scale: float, neighbours: int) -> Work:
    detector = cv2.CascadeClassifier(cascade)
    return lambda: detector.detectMultiScale(frame, scaleFactor=scale, minNeighbors=neighbours)
