"""OpenCV's fastest labelling of a picture, and cc3d's of a volume."""

from shared import Image, Work


def median(mask: Image) -> Work:
    import cv2

    out = mask.copy()
    return lambda: cv2.medianBlur(mask, 3, out)


def spaghetti(mask: Image) -> Work:
    import cv2

    labels = mask.astype("int32")
    return lambda: cv2.connectedComponentsWithStatsWithAlgorithm(mask, 8, cv2.CV_32S, cv2.CCL_SPAGHETTI, labels)


def volume(masks: Image, slices: int, with_statistics: bool) -> Work:
    import cc3d

    cells = masks.reshape(slices, -1, masks.shape[1])

    def work() -> object:
        labels = cc3d.connected_components(cells, connectivity=6, binary_image=True)
        return cc3d.statistics(labels, no_slice_conversion=True) if with_statistics else labels

    return work
