"""Replace torch with 8-bit ONNX Runtime, so BERT-like models load and score faster on a CPU."""

from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from threading import Lock
from typing import Any

import ml_dtypes  # noqa: F401  (registers bfloat16 with numpy)
import numpy as np
from numpy.typing import NDArray
from safetensors import safe_open

from polarlens.environment import cores
from polarlens.transformer.batches import batches_by_length
from polarlens.transformer.inference.graph import Graph, Weights

TOKENS_PER_BATCH = 384
# One call at a time: it keeps every core busy, and more threads would evict each other's data.
_CORES = Lock()

_BERT_ATTENTION = ["self.query", "self.key", "self.value", "output.dense", "output.LayerNorm"]
_MPNET_ATTENTION = ["attn.q", "attn.k", "attn.v", "attn.o", "LayerNorm"]
_BUCKETS, _MAX_DISTANCE = 32, 128  # fixed in MPNet


class In8Bits:
    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        self._bert, self._outputs = Bert(folder, config), len(config["id2label"])

    def logits(self, tokens: list[list[int]]) -> NDArray[np.float64]:
        logits = np.empty((len(tokens), self._outputs))

        def score(batch: tuple[int, list[int]]) -> None:
            _, rows = batch
            logits[rows] = self._bert.logits(np.array([tokens[row] for row in rows]))

        with _CORES, ThreadPoolExecutor(cores()) as pool:
            list(pool.map(score, batches_by_length(map(len, tokens), TOKENS_PER_BATCH)))
        return logits


class Bert:
    def __init__(self, folder: Path, config: dict[str, Any]) -> None:
        self._config, self._kind = config, config["model_type"]
        self._file = safe_open(folder / "model.safetensors", "numpy")
        self._names = {_plain(name): name for name in self._file.keys()}  # noqa: SIM118
        self._words = self._file.get_tensor(self._names["embeddings.word_embeddings.weight"])
        self._positions = self._weight("embeddings.position_embeddings")
        if self._kind == "mpnet":
            self._by_bucket = self._weight("encoder.relative_attention_bias")
        else:
            self._positions += self._weight("embeddings.token_type_embeddings")[0]
        self._session = self._build()
        del self._file

    def logits(self, tokens: NDArray[np.int64]) -> NDArray[np.float32]:
        """Return the logits for `tokens`, which has one row per post and no padding."""
        positions: Any = np.arange(tokens.shape[1])
        if self._kind != "bert":  # the others' positions start after the padding id
            positions = positions + self._config["pad_token_id"] + 1
        inputs = {"embedded": self._words[tokens].astype(np.float32) + self._positions[positions]}
        if self._kind == "mpnet":
            inputs["distances"] = self._distances(tokens.shape[1])
        return self._session.run(None, inputs)[0]

    def _build(self) -> Any:
        graph = Graph("embedded", *(["distances"] if self._kind == "mpnet" else []))
        states = self._normalized(graph, "embedded", "embeddings.LayerNorm")
        states = graph.add("Reshape", states, np.array([-1, self._config["hidden_size"]]))
        for index in range(layers := self._config["num_hidden_layers"]):
            states = self._layer(graph, states, f"encoder.layer.{index}", index == layers - 1)
        dense, out = ["classifier.dense", "classifier.out_proj"]
        if self._kind == "bert":
            dense, out = "pooler.dense", "classifier"
        pooled = graph.add("Tanh", graph.add("Gemm", states, *self._pair(dense), transB=1))
        return graph.session(graph.add("Gemm", pooled, *self._pair(out), transB=1))

    def _layer(self, graph: Graph, states: str, layer: str, is_last: bool) -> str:
        names = _MPNET_ATTENTION if self._kind == "mpnet" else _BERT_ATTENTION
        *projections, out, norm = (f"{layer}.attention.{name}" for name in names)
        weight, bias = map(np.concatenate, zip(*map(self._pair, projections), strict=True))
        by_post = graph.add("Shape", "embedded")
        parts = graph.add_with_outputs(3, "Split", graph.product(states, weight), axis=1)
        mixed = graph.add(
            "MultiHeadAttention",
            *(graph.add("Reshape", part, by_post) for part in parts),
            bias,
            *(["", "distances"] if self._kind == "mpnet" else []),
            num_heads=self._config["num_attention_heads"],
        )
        if is_last:  # the head reads the first token alone
            both = (mixed, graph.add("Reshape", states, by_post))
            mixed, states = (graph.add("Gather", part, np.int64(0), axis=1) for part in both)
        else:
            mixed = graph.add("Flatten", mixed, axis=2)
        states = self._added_to(graph, states, mixed, out, norm)
        weight, bias = self._pair(f"{layer}.intermediate.dense")
        wide = graph.add("BiasGelu", graph.product(states, weight), bias)
        out, norm = f"{layer}.output.dense", f"{layer}.output.LayerNorm"
        return self._added_to(graph, states, wide, out, norm)

    def _added_to(self, graph: Graph, states: str, update: str, dense: str, norm: str) -> str:
        weight, bias = self._pair(dense)
        # The runtime's SkipLayerNormalization takes several times as long as these three nodes.
        total = graph.add("Add", graph.add("Add", graph.product(update, weight), bias), states)
        return self._normalized(graph, total, norm)

    def _normalized(self, graph: Graph, states: str, norm: str) -> str:
        epsilon = self._config["layer_norm_eps"]
        return graph.add("LayerNormalization", states, *self._pair(norm), epsilon=epsilon)

    def _distances(self, length: int) -> Weights:
        """Return MPNet's attention bias for each head, by the offset between two tokens."""
        ahead = np.arange(length) - np.arange(length)[:, None]
        distance, exact = np.abs(ahead), _BUCKETS // 4
        far = np.log2(np.maximum(distance, 1) / exact) / np.log2(_MAX_DISTANCE / exact)
        far = np.minimum(exact + (far * exact).astype(int), 2 * exact - 1)
        buckets = np.where(distance < exact, distance, far) + 2 * exact * (ahead > 0)
        return np.ascontiguousarray(self._by_bucket[buckets].transpose(2, 0, 1)[None])

    def _pair(self, name: str) -> tuple[Weights, Weights]:
        return self._weight(name), self._weight(name, "bias")

    def _weight(self, name: str, part: str = "weight") -> Weights:
        return self._file.get_tensor(self._names[f"{name}.{part}"]).astype(np.float32)


def _plain(name: str) -> str:
    """Drop a weight name's architecture prefix, and rename the original BERT's gamma and beta."""
    name = name.replace("LayerNorm.gamma", "LayerNorm.weight").replace("Norm.beta", "Norm.bias")
    return name if name.startswith("classifier") else name.partition(".")[2]
