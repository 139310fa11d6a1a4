"""Times peers for the harness, which sends a line of JSON and reads one back.

A peer is a function in its family's file. It is given the array in which each frame will appear, sets itself up, and
returns the work to time. One that raises ImportError is not installed.
"""

import importlib
import json
import math
import sys
import time
from dataclasses import dataclass
from importlib import metadata
from typing import Any

try:
    import numpy as np
    from shared import Image, Work
except ImportError:
    sys.exit(1)


@dataclass
class Peer:
    clip: Image
    frame: Image
    work: Work

    def time_ns(self, index: int) -> int:
        np.copyto(self.frame, self.clip[index])
        start = time.process_time_ns()
        self.work()
        return time.process_time_ns() - start


def prepare(family: str, function: str, arguments: list[Any], shape: list[int]) -> Peer | None:
    planar = np.frombuffer(sys.stdin.buffer.read(math.prod(shape)), np.uint8).reshape(shape)
    clip = planar[:, 0] if shape[1] == 1 else np.ascontiguousarray(np.moveaxis(planar, 1, -1))
    frame = clip[0].copy()
    try:
        return Peer(clip, frame, getattr(importlib.import_module(family), function)(frame, *arguments))
    except ImportError:
        return None


def versions() -> str:
    """Says what is installed. It also holds OpenCV to one thread."""
    found = [f"Python {sys.version.split()[0]}"]
    try:
        import cv2

        cv2.setNumThreads(1)
        found.append(f"OpenCV {cv2.__version__}")
    except ImportError:
        found.append("no OpenCV")
    for name, package in (("fast-slic", "fast-slic"), ("cc3d", "connected-components-3d")):
        try:
            found.append(f"{name} {metadata.version(package)}")
        except metadata.PackageNotFoundError:
            found.append(f"no {name}")
    return ", ".join(found)


def main() -> None:
    peers: list[Peer] = []
    print(json.dumps(versions()), flush=True)
    while line := sys.stdin.buffer.readline():
        request = json.loads(line)
        answer: object = None
        if "prepare" in request:
            peer = prepare(**request["prepare"])
            peers += [peer] if peer else []
            answer = peer is not None
        elif "play" in request:
            answer = [peers[request["play"]].time_ns(index) for index in request["frames"]]
        else:
            peers.clear()
        print(json.dumps(answer), flush=True)


if __name__ == "__main__":
    main()
