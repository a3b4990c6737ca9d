"""Reads the text in a bitmap with RapidOCR, whose models come with the `ocr` extra."""

import math
import os
import statistics
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from xiaoman.workspace.documents.layout import Box, page_text

SIDE = 1600
SURE, UNSURE, NOISE = 0.9, 0.8, 0.5  # the recogniser's confidence
MOST_THREADS = 4  # each reserves memory


class TextLine(NamedTuple):
    """A line that was recognised. Its corners go clockwise from the top left."""

    corners: Any
    text: str
    score: float

    @property
    def size(self) -> tuple[float, float]:
        first, second, _, last = self.corners
        return math.dist(first, second), math.dist(first, last)


def recognise(picture: Image.Image) -> str:
    """In reading order, whichever way up it was scanned. Doubtful text is followed by (?)."""
    best = _lines(picture)
    is_sideways = sum(line.size[1] > 1.5 * line.size[0] for line in best) > len(best) / 2
    for angle in (90, 270) if is_sideways else (180,):
        if best and _quality(best) < SURE:
            best = max(best, _lines(picture.rotate(angle, expand=True)), key=_quality)
    lines = [line for line in best if line.score > NOISE and line.text.strip()]
    return page_text(_boxes(lines)) if lines else ""


def _quality(lines: list[TextLine]) -> float:
    scores = [line.score * (line.size[1] < 1.5 * line.size[0]) for line in lines]
    return statistics.fmean(scores, [max(line.size) for line in lines]) if lines else 0


def _boxes(lines: list[TextLine]) -> list[Box]:
    """The lines' boxes with the tilt removed, which would put an amount into the next row."""
    longest = sorted(lines, key=lambda line: line.size[0])[-max(len(lines) // 3, 1) :]
    tops = (line.corners[1] - line.corners[0] for line in longest)
    tilt = statistics.median(math.atan2(dy, dx) for dx, dy in tops)
    turn = np.array([[math.cos(tilt), -math.sin(tilt)], [math.sin(tilt), math.cos(tilt)]])
    # One height for all: the frames are too rough to tell raised text by. They also have a margin.
    half = 0.35 * statistics.median(line.size[1] for line in lines)
    boxes = []
    for line in lines:
        xs, ys = (line.corners @ turn).T
        text = line.text + " (?)" * (line.score < UNSURE)
        margin = min(half / 2, line.size[0] / 4)
        boxes.append(
            Box(text, xs.min() + margin, ys.mean() - half, xs.max() - margin, ys.mean() + half)
        )
    return boxes


def _lines(picture: Image.Image) -> list[TextLine]:
    result = _engine()(picture)
    if not getattr(result, "txts", None):
        return []
    return list(map(TextLine, result.boxes, result.txts, result.scores))


@cache
def _engine() -> Any:
    from rapidocr import RapidOCR

    threads = min(os.cpu_count() or 1, MOST_THREADS)
    return RapidOCR(
        params={
            "Global.log_level": "critical",
            "Global.text_score": 0.0,
            "Global.use_cls": False,  # it would turn each line, and leave their order upside down
            "EngineConfig.onnxruntime.intra_op_num_threads": threads,
        }
    )
