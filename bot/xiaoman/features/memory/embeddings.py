"""Imports numpy and sqlite-vec, so it is loaded only once there is an embedder."""

import zlib
from collections.abc import Sequence

import numpy as np
import sqlite_vec  # type: ignore[import-untyped]
from numpy.typing import NDArray

from xiaoman.llm.embedder import Embedder
from xiaoman_memory.vectors import Unembedded, Vector

EXTENSION: str = sqlite_vec.loadable_path()


class VectorEncoder:
    """Turns texts into vectors as the database stores them. Its methods block."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self.mark = zlib.crc32(f"{embedder.name} {embedder.dimensions}".encode())

    def of_texts(self, texts: Sequence[str]) -> list[Vector]:
        return [self._packed(row) for row in self._embedder.embed(texts)]

    def of_memories(
        self, memories: Sequence[Unembedded]
    ) -> list[tuple[Unembedded, Vector, Vector | None]]:
        """Each with the vector of its text and, if it has cues, that of both together."""
        plain = self.of_texts([each.text for each in memories])
        with_cues = [f"{each.text}\n{each.cues}" for each in memories if each.cues]
        cued = iter(self.of_texts(with_cues) if with_cues else ())
        return [
            (memory, vector, next(cued) if memory.cues else None)
            for memory, vector in zip(memories, plain, strict=True)
        ]

    def of_line(self, line: str) -> NDArray[np.float32]:
        row: NDArray[np.float32] = self._embedder.embed([line])[0]
        return row

    def of_query(self, rows: Sequence[NDArray[np.float32]]) -> tuple[tuple[Vector, ...], Vector]:
        """Each line's vector and their mean, from what `of_line` gave. It does not block."""
        return tuple(map(self._packed, rows)), self._packed(np.mean(rows, axis=0))

    def _packed(self, row: NDArray[np.float32]) -> Vector:
        scaled = np.rint(row * 127 / max(float(np.abs(row).max()), 1e-12)).astype(np.int8)
        return Vector(self.mark, np.packbits(row > 0).tobytes(), scaled.tobytes())
