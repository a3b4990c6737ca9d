"""An int8 ONNX graph for an encoder of the BERT family. It takes one text, so it has no mask."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import onnx
from numpy.typing import ArrayLike, DTypeLike, NDArray
from onnx import TensorProto, helper, numpy_helper

from xiaoman.downloads.progress import OnCount
from xiaoman.downloads.sources import DownloadError
from xiaoman.downloads.weights import Floats, Weights
from xiaoman_harness.messages import Json

MAX_TOKENS = 256
BLOCK = 32
LARGEST_WEIGHT = 63  # with 127, a sum of two products overflows on x86 processors without VNNI
RUNTIME_OPS = "com.microsoft"
DISTANCES = "encoder.relative_attention_bias.weight"
TOKEN_TYPES = "embeddings.token_type_embeddings.weight"


@dataclass(frozen=True)
class Architecture:
    """How one type of encoder names its weights and numbers its positions."""

    first_position: int = 0
    projections: tuple[str, ...] = ("self.query", "self.key", "self.value", "output.dense")
    attention_norm: str = "attention.output"


ARCHITECTURES = {
    "bert": Architecture(),
    "roberta": Architecture(first_position=2),
    "xlm-roberta": Architecture(first_position=2),
    "mpnet": Architecture(2, ("attn.q", "attn.k", "attn.v", "attn.o"), "attention"),
}


def quantize_rows(matrix: Floats, largest: int = 127) -> tuple[NDArray[np.int8], Floats]:
    """Symmetric int8 values and one scale for each row. It overwrites `matrix`, to save memory."""
    scale = np.maximum(np.maximum(matrix.max(axis=1), -matrix.min(axis=1)), 1e-12) / largest
    matrix /= scale[:, None]
    return np.rint(matrix, out=matrix).astype(np.int8), scale.astype(np.float32)


def hadamard() -> Floats:
    """A rotation that spreads each value of a block evenly over all of them."""
    matrix = np.ones((1, 1))
    while len(matrix) < BLOCK:
        matrix = np.block([[matrix, matrix], [matrix, -matrix]]) / 2**0.5
    return matrix.astype(np.float32)


def distance_buckets() -> NDArray[np.int64]:
    """MPNet's bucket for each pair of places: 16 each way, exact up to 8, then logarithmic."""
    ahead = np.arange(MAX_TOKENS)[None] - np.arange(MAX_TOKENS)[:, None]
    far = np.minimum(15, 8 + 2 * np.log2(np.maximum(abs(ahead), 8) / 8))
    buckets: NDArray[np.int64] = np.where(abs(ahead) < 8, abs(ahead), far).astype(np.int64)
    return buckets + 16 * (ahead > 0)


class EncoderGraph:
    """Builds the graph. Each method returns the name of the value that it adds."""

    def __init__(self, config: Json, weights: Weights) -> None:
        style = config.get("hidden_act"), config.get("position_embedding_type", "absolute")
        usual = style == ("gelu", "absolute") and config["hidden_size"] % BLOCK == 0
        if config.get("model_type") not in ARCHITECTURES or not usual:
            kinds = ", ".join(ARCHITECTURES)
            raise DownloadError("downloads.not_convertible", kinds=kinds, format="ONNX")
        self.config, self.weights = config, weights
        self.architecture = ARCHITECTURES[config["model_type"]]
        self.stored_names = {_usual_name(name): name for name in weights}
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[TensorProto] = []
        self.rotation = self.const(hadamard())

    def model(self, on_count: OnCount) -> onnx.ModelProto:
        x, layers = self.embeddings(), self.config["num_hidden_layers"]
        bias = self.distance_bias() if DISTANCES in self.stored_names else None
        for index in range(layers):
            x = self.attention(x, bias, f"encoder.layer.{index}")
            x = self.feed_forward(x, f"encoder.layer.{index}")
            on_count(index + 1, layers)
        info, shape = helper.make_tensor_value_info, (1, "tokens")
        ids = info("input_ids", TensorProto.INT64, shape)
        output = info(x, TensorProto.FLOAT, [*shape, self.config["hidden_size"]])
        graph = helper.make_graph(self.nodes, "encoder", [ids], [output], self.constants)
        operators = [helper.make_opsetid("", 17), helper.make_opsetid(RUNTIME_OPS, 1)]
        return helper.make_model(graph, opset_imports=operators, ir_version=8)

    def embeddings(self) -> str:
        values, scales = quantize_rows(self.tensor("embeddings.word_embeddings.weight"))
        x = self.real(self.op("Gather", self.const(values, np.int8), "input_ids"))
        x = self.op("Mul", x, self.op("Gather", self.const(scales[:, None]), "input_ids"))
        places = self.tensor("embeddings.position_embeddings.weight")[
            self.architecture.first_position :
        ]
        if TOKEN_TYPES in self.stored_names:
            places += self.tensor(TOKEN_TYPES)[0]
        return self.norm(self.op("Add", x, self.cut(self.const(places), axis=0)), "embeddings")

    def distance_bias(self) -> str:
        buckets = self.cut(self.cut(self.const(distance_buckets(), np.int64), axis=0), axis=1)
        return self.op("Gather", self.const(self.tensor(DISTANCES).T), buckets, axis=1)

    def attention(self, x: str, bias: str | None, layer: str) -> str:
        width, heads = self.config["hidden_size"], self.config["num_attention_heads"]
        query, key, value, output = (
            f"{layer}.attention.{p}" for p in self.architecture.projections
        )

        def by_head(name: str, order: list[int]) -> str:
            shape = self.const([0, 0, heads, width // heads], np.int64)
            return self.op("Transpose", self.op("Reshape", self.linear(x, name), shape), perm=order)

        y = self.op("MatMul", by_head(query, [0, 2, 1, 3]), by_head(key, [0, 2, 3, 1]))
        y = self.op("Mul", y, self.const((width // heads) ** -0.5))
        y = self.op("Softmax", self.op("Add", y, bias) if bias else y)
        y = self.op("MatMul", y, by_head(value, [0, 2, 1, 3]))
        y = self.op("Transpose", y, perm=[0, 2, 1, 3])
        y = self.linear(self.op("Reshape", y, self.const([0, 0, width], np.int64)), output)
        return self.norm(self.op("Add", y, x), f"{layer}.{self.architecture.attention_norm}")

    def feed_forward(self, x: str, layer: str) -> str:
        y = self.linear(x, f"{layer}.intermediate.dense")
        gate = self.op("Add", self.op("Erf", self.op("Div", y, self.const(2**0.5))), self.const(1))
        y = self.op("Mul", self.op("Mul", y, gate), self.const(0.5))
        y = self.linear(y, f"{layer}.output.dense")
        return self.norm(self.op("Add", y, x), f"{layer}.output")

    def linear(self, x: str, key: str) -> str:
        """In whole numbers, with a scale for each token and each output.

        A few large values would drown the rest. Rotating the input and the weights alike spreads
        those over their blocks, and leaves the product as it is.
        """
        matrix = self.tensor(f"{key}.weight")
        outputs, inputs = matrix.shape
        matrix = (matrix.reshape(-1, BLOCK) @ hadamard()).reshape(outputs, inputs)
        values, scales = quantize_rows(matrix, LARGEST_WEIGHT)
        weights = self.const(values.T, np.int8), self.const(scales)
        y = self.op("Reshape", x, self.const([-1, BLOCK], np.int64))
        y = self.op("MatMul", y, self.rotation)
        y = self.op("Reshape", y, self.const([1, -1, inputs], np.int64))
        largest = self.op("ReduceMax", self.op("Abs", y), axes=[-1])
        largest = self.op("Max", largest, self.const(1e-12))
        y = self.op("Div", y, largest)
        y = self.op("DynamicQuantizeMatMul", y, *weights, domain=RUNTIME_OPS)
        y = self.op("Mul", y, largest)
        return self.op("Add", y, self.const(self.tensor(f"{key}.bias")))

    def norm(self, x: str, key: str) -> str:
        gain, bias = (self.const(self.tensor(f"{key}.LayerNorm.{p}")) for p in ("weight", "bias"))
        return self.op("LayerNormalization", x, gain, bias, epsilon=self.config["layer_norm_eps"])

    def cut(self, x: str, axis: int) -> str:
        """As long, along `axis`, as the text."""
        start, axes = self.const([0], np.int64), self.const([axis], np.int64)
        return self.op("Slice", x, start, self.op("Shape", "input_ids", start=1), axes)

    def real(self, x: str) -> str:
        return self.op("Cast", x, to=TensorProto.FLOAT)

    def tensor(self, name: str) -> Floats:
        return self.weights[self.stored_names[name]]

    def const(self, value: ArrayLike, dtype: DTypeLike = np.float32) -> str:
        name = f"c{len(self.constants)}"
        self.constants.append(numpy_helper.from_array(np.asarray(value, dtype), name))
        return name

    def op(self, kind: str, *inputs: str, **attributes: Any) -> str:
        name = f"v{len(self.nodes)}"
        self.nodes.append(helper.make_node(kind, inputs, [name], **attributes))
        return name


def _usual_name(name: str) -> str:
    """Older checkpoints put the family first, and say gamma and beta."""
    family, _, rest = name.partition(".")
    name = rest if family in ARCHITECTURES else name
    return name.replace(".gamma", ".weight").replace(".beta", ".bias")
