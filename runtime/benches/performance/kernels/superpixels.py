"""SLIC with each peer's defaults, colour conversion and connectivity included."""

from typing import Any

from shared import Image, Work


def fastest_slic(count: int) -> Any:
    import fast_slic

    if "x64/avx2" in fast_slic.supported_archs:
        from fast_slic.avx2 import SlicAvx2

        return SlicAvx2(num_components=count, num_threads=1)
    if "arm/neon" in fast_slic.supported_archs:
        from fast_slic.neon import SlicNeon

        return SlicNeon(num_components=count, num_threads=1)
    return fast_slic.Slic(num_components=count, num_threads=1)


def fast(frame: Image, count: int) -> Work:
    # Raises now, if it is not installed.
    fastest_slic(count)
    return lambda: fastest_slic(count).iterate(frame)


def fast_warm(frame: Image, count: int) -> Work:
    slic = fastest_slic(count)
    slic.iterate(frame)
    return lambda: slic.iterate(frame, 2)


def opencv(frame: Image, count: int) -> Work:
    import cv2
    from cv2 import ximgproc

    side = round((frame.shape[0] * frame.shape[1] / count) ** 0.5)

    def work() -> object:
        slic = ximgproc.createSuperpixelSLIC(cv2.cvtColor(frame, cv2.COLOR_RGB2Lab), ximgproc.SLIC, side)
        slic.iterate(10)
        slic.enforceLabelConnectivity()
        return slic.getLabels()

    return work
