import json
import os
from collections.abc import Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from xiaoman.downloads import LocalModel
from xiaoman.llm.embedder.tokenizer import open_tokenizer
from xiaoman_harness.messages import well_formed

CHARACTERS_PER_TOKEN = 16  # at most, so that the unread end of a long text is not tokenized


class OnnxEmbedder:
    """An embedder that runs on onnxruntime."""

    def __init__(self, model: LocalModel) -> None:
        settings = json.loads((model.path / "embedder.json").read_bytes())
        self._pooled = slice(1 if settings["first_token_only"] else None)
        self._max_characters = settings["max_tokens"] * CHARACTERS_PER_TOKEN
        self._tokenize = open_tokenizer(model.path, settings["max_tokens"])
        self._words = model.path / "words.bin"
        self._word_row = np.dtype((settings["word_row"]["type"], settings["word_row"]["width"]))
        self._session = _session(model)
        self._inputs = [each.name for each in self._session.get_inputs()]
        self.name = model.name
        self.dimensions = len(self._vector("Hello"))

    def embed(self, texts: Sequence[str]) -> NDArray[np.float32]:
        # One by one: no padding to compute, and no vector depends on its neighbours.
        vectors = np.empty((len(texts), self.dimensions), np.float32)
        for row, text in enumerate(texts):
            vectors[row] = self._vector(text)
        return vectors

    def _vector(self, text: str) -> NDArray[np.float32]:
        tokens = self._tokenize(well_formed(text[: self._max_characters]))
        ids = np.array([tokens], np.int64)
        known = {
            "input_ids": ids,
            "attention_mask": np.ones_like(ids),
            "token_type_ids": np.zeros_like(ids),
            "word_rows": self._word_rows(tokens),
            "word_order": np.arange(len(tokens), dtype=np.int64)[None],
        }
        states = self._session.run(None, {name: known[name] for name in self._inputs})[0][0]
        vector: NDArray[np.float32] = np.atleast_2d(states)[self._pooled].mean(axis=0)
        return vector / max(float(np.linalg.norm(vector)), 1e-12)

    def _word_rows(self, tokens: list[int]) -> NDArray[Any]:
        """Read, not mapped: a mapped table soon sits in the service's memory whole."""
        rows = []
        with self._words.open("rb", buffering=0) as file:
            for token in tokens:
                file.seek(token * self._word_row.itemsize)
                rows.append(file.read(self._word_row.itemsize))
        return np.frombuffer(b"".join(rows), self._word_row)


def _session(model: LocalModel) -> Any:
    os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")  # or it reports to Microsoft
    import onnxruntime  # type: ignore[import-untyped]

    onnxruntime.disable_telemetry_events()
    options = onnxruntime.SessionOptions()
    # The caller's own thread: a query then shares no pool with the background's texts.
    options.intra_op_num_threads = 1
    options.enable_cpu_mem_arena = False  # an arena would keep the longest text's memory
    options.log_severity_level = 4
    return onnxruntime.InferenceSession(
        model.path / "model.onnx", options, providers=["CPUExecutionProvider"]
    )
