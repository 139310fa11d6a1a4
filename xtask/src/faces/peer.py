"""Prints the percentages of ORL's pictures 6 to 10 that OpenCV's eigenfaces recognise: whole, and as detected."""

import sys
from collections.abc import Callable

import cv2
import numpy as np
from numpy.typing import NDArray

Picture = NDArray[np.uint8]

ORL, DETECTOR = sys.argv[1], cv2.CascadeClassifier(sys.argv[2])


def surest_face(picture: Picture) -> Picture | None:
    boxes, votes = DETECTOR.detectMultiScale2(picture, scaleFactor=1.1, minNeighbors=3)
    if len(boxes) == 0:
        return None
    x, y, width, height = boxes[np.argmax(votes)]
    return np.asarray(cv2.resize(picture[y : y + height, x : x + width], (80, 80)), np.uint8)


def percentage(cut: Callable[[Picture], Picture | None]) -> float:
    def faces(takes: range) -> list[tuple[int, Picture]]:
        cuts = [(who, cut(cv2.imread(f"{ORL}/s{who}/{take}.pgm", 0))) for who in range(1, 41) for take in takes]
        return [(who, face) for who, face in cuts if face is not None]

    people, enrolled = zip(*faces(range(1, 6)), strict=True)
    model = cv2.face.EigenFaceRecognizer_create()
    model.train(list(enrolled), np.array(people))
    return 100 * sum(model.predict(face)[0] == who for who, face in faces(range(6, 11))) / 200


print([percentage(lambda picture: picture), percentage(surest_face)])
