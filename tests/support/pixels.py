"""Looking at what Qt drew."""

import numpy as np
from PySide6.QtGui import QImage


def pixels(image):
    """Rows of (red, green, blue, alpha)."""
    image = image.convertToFormat(QImage.Format.Format_RGBA8888)
    return np.array(image.constBits()).reshape(image.height(), image.width(), 4).astype(int)


def changed(before, after):
    """Which pixels differ clearly."""
    return np.abs(before - after).max(axis=2) > 40


def within(mask, box):
    """The part inside (left, top, right, bottom), given as shares of the picture."""
    (height, width), (left, top, right, bottom) = mask.shape[:2], box
    return mask[int(top * height) : int(bottom * height), int(left * width) : int(right * width)]
