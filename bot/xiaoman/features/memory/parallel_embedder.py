import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor

import numpy as np
from numpy.typing import NDArray

from xiaoman.llm.embedder import Embedder

MOST_THREADS = 8


class ParallelEmbedder:
    """Embeds several texts at once, for an import that the owner waits for."""

    def __init__(self, embedder: Embedder) -> None:
        self._embedder = embedder
        self.name, self.dimensions = embedder.name, embedder.dimensions

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        with ThreadPoolExecutor(min(os.cpu_count() or 1, MOST_THREADS)) as pool:
            return np.concatenate(list(pool.map(self._embedder.embed, ([x] for x in texts))))
