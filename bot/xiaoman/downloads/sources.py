"""Where each kind of model comes from, best first."""

import re
from enum import StrEnum
from pathlib import Path
from typing import NamedTuple

from xiaoman.i18n.phrase import Phrase


class ModelKind(StrEnum):
    """What a local model is used for."""

    CHAT = "chat"
    EMBEDDING = "embedding"
    RECOGNITION = "speech recognition"
    CALL_RECOGNITION = "call recognition"
    CHINESE_RECOGNITION = "Chinese recognition"
    END_OF_TURN = "end of turn"
    ENGLISH_VOICE = "English voice"
    CHINESE_VOICE = "Chinese voice"


RECOGNISERS = (ModelKind.RECOGNITION, ModelKind.CALL_RECOGNITION)
VOICES = (ModelKind.ENGLISH_VOICE, ModelKind.CHINESE_VOICE)


class DownloadError(Exception):
    """A model cannot be fetched or used. The text names the cause and the next step."""

    def __init__(self, key: str, /, transient: bool = False, **values: object) -> None:
        self.phrase = Phrase(key, values)
        super().__init__(self.phrase.text("en"))
        self.transient = transient
        """The network failed, so trying again later may work."""


class HubSource(NamedTuple):
    """A hub repository, and the weights to take from it."""

    repo: str
    weights: tuple[str, ...]
    """Patterns of file names, in lower case. The first that the repository has is taken."""


SAFETENSORS = "model*.safetensors"
WEIGHTS = {
    ModelKind.CHAT: ("*q4_k_m*.gguf", "*q4_0*.gguf", "*q8_0*.gguf", "*.gguf", SAFETENSORS),
    ModelKind.EMBEDDING: (
        "onnx/model_quantized.onnx", "onnx/model_quint8_avx2.onnx", "model_quantized.onnx",
        "onnx/model.onnx", "model.onnx", SAFETENSORS,
    ),
    ModelKind.RECOGNITION: ("model.bin", SAFETENSORS),
    ModelKind.CALL_RECOGNITION: ("model.bin", SAFETENSORS),
    ModelKind.CHINESE_RECOGNITION: ("model.int8.onnx",),
    ModelKind.END_OF_TURN: ("*cpu.onnx", "*.onnx"),
    ModelKind.ENGLISH_VOICE: ("*.onnx",),
    ModelKind.CHINESE_VOICE: ("*.onnx",),
}  # fmt: skip
SUPPORT_FILES = (
    "config.json", "tokenizer.json", "tokenizer_config.json", "sentencepiece.bpe.model",
    "1_Pooling/config.json", "generation_config.json", "preprocessor_config.json",
    "vocabulary.txt", "vocabulary.json", "tokens.txt",
)  # fmt: skip
"""What weights other than GGUF need beside them."""

MULTILINGUAL = "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2"
SENSEVOICE = "csukuangfj/sherpa-onnx-sense-voice-zh-en-ja-ko-yue-2024-07-17"
DEFAULTS = {
    ModelKind.CHAT: (
        HubSource("ggml-org/Qwen3-1.7B-GGUF", ("*q4_k_m.gguf",)),
        HubSource("Qwen/Qwen3-1.7B-GGUF", ("*q8_0.gguf",)),
        HubSource("ibm-granite/granite-3.3-2b-instruct-GGUF", ("*q4_k_m.gguf",)),
        HubSource("ibm-granite/granite-3.3-2b-instruct", (SAFETENSORS,)),
    ),
    ModelKind.EMBEDDING: (
        HubSource(MULTILINGUAL, ("onnx/model_quint8_avx2.onnx",)),
        HubSource(MULTILINGUAL, (SAFETENSORS,)),
    ),
    ModelKind.RECOGNITION: (
        HubSource("Systran/faster-whisper-small", ("model.bin",)),
        HubSource("openai/whisper-small", (SAFETENSORS,)),
    ),
    ModelKind.CALL_RECOGNITION: (
        HubSource("Systran/faster-whisper-base", ("model.bin",)),
        HubSource("openai/whisper-base", (SAFETENSORS,)),
    ),
    ModelKind.CHINESE_RECOGNITION: (HubSource(SENSEVOICE, ("model.int8.onnx",)),),
    ModelKind.END_OF_TURN: (HubSource("pipecat-ai/smart-turn-v3", ("smart-turn-v3.2-cpu.onnx",)),),
    ModelKind.ENGLISH_VOICE: (
        HubSource("rhasspy/piper-voices", ("*/en_us-ljspeech-medium.onnx",)),
    ),
    ModelKind.CHINESE_VOICE: (HubSource("rhasspy/piper-voices", ("*/zh_cn-huayan-medium.onnx",)),),
}
HUB_NAME = re.compile(r"(?P<repo>\w[\w.-]*/\w[\w.-]*)(?<!\.gguf)(:(?P<tag>[\w.-]+))?", re.ASCII)


def local_path(choice: str | None) -> Path | None:
    """The file or folder that `choice` names, if there is one."""
    path = Path(choice).expanduser() if choice else None
    return path.absolute() if path and path.exists() else None


def hub_sources(kind: ModelKind, choice: str | None) -> tuple[HubSource, ...]:
    """The list for `choice`: the defaults, `owner/model`, or `owner/model:Q8_0`."""
    if not choice:
        return DEFAULTS[kind]
    name = HUB_NAME.fullmatch(choice)
    if not name:
        raise DownloadError("downloads.not_a_choice", choice=choice)
    suffix = "onnx" if kind in VOICES else "gguf"
    weights = (f"*{name['tag'].lower()}*.{suffix}",) if name["tag"] else WEIGHTS[kind]
    return (HubSource(name["repo"], weights),)
