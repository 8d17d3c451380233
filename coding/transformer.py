"""Runs a sentence-embedding model of the BERT family in NumPy, so that PyTorch is not needed."""

import json
import re
from collections import defaultdict
from pathlib import Path

import numpy as np
from safetensors.numpy import load_file
from tokenizers import Tokenizer, Truncation

from coding.index import Floats, Integers, unit

# The number of each kind of model's first position.
_FIRST_POSITION = {"bert": 0, "distilbert": 0} | dict.fromkeys(
    ("roberta", "xlm-roberta", "camembert", "mpnet"), 2
)
# The kinds differ in what they call the same weights.
_RENAMED = {
    r"^.*?(embeddings\.|layer\.|relative_attention)": r"\1",
    r"attention\.(?:self\.|attn\.)?([qkv])(?:uery|ey|alue|_lin)?\.": r"\1.",
    r"attention\.(?:output\.dense|attn\.o|out_lin)": "attended",
    r"attention\.(?:output\.)?LayerNorm|sa_layer_norm": "attended_norm",
    r"intermediate\.dense|ffn\.lin1": "widened",
    r"output\.dense|ffn\.lin2": "narrowed",
    r"output\.LayerNorm|output_layer_norm": "narrowed_norm",
}
_CUT = Truncation(128)
_TOKENS_AT_ONCE = 512


def _renamed(name: str) -> str:
    for pattern, replacement in _RENAMED.items():
        name = re.sub(pattern, replacement, name, count=1)
    return name


class Transformer:
    """Called with texts, it gives a vector of length 1 for each.

    A vector joins the model's output, which holds the gist, to the mean of its middle layer,
    which keeps more of the single words.
    """

    def __init__(self, folder: Path) -> None:
        config = json.loads((folder / "config.json").read_bytes())
        if (kind := config.get("model_type")) not in _FIRST_POSITION:
            raise ValueError(f"it is a {kind} model, and not one of {', '.join(_FIRST_POSITION)}")
        self._first_position = _FIRST_POSITION[kind]
        self._heads = config.get("num_attention_heads") or config["n_heads"]
        self._layers = config.get("num_hidden_layers") or config["n_layers"]
        self._epsilon = config.get("layer_norm_eps", 1e-12)
        pooling = folder / "1_Pooling" / "config.json"
        self._pools_first_token = pooling.exists() and json.loads(pooling.read_bytes()).get(
            "pooling_mode_cls_token"
        )
        self._tokenizer = Tokenizer.from_file(str(folder / "tokenizer.json")).compile()
        # The vocabulary is most of a model and is only looked up, so it stays as it is stored.
        self._weights = {
            _renamed(name): values if "word_emb" in name else values.T.astype(np.float32, order="C")
            for name, values in load_file(folder / "model.safetensors").items()
        }

    def __call__(self, texts: list[str]) -> Floats:
        tokens = [self._tokenizer.encode(text, padding=None, truncation=_CUT).ids for text in texts]
        # Texts of one length go together, so that none needs padding.
        by_length, vectors = defaultdict[int, list[int]](list), dict[int, Floats]()
        for at, ids in enumerate(tokens):
            by_length[len(ids)].append(at)
        for length, positions in by_length.items():
            size = _TOKENS_AT_ONCE // length
            for start in range(0, len(positions), size):
                batch = positions[start : start + size]
                encoded = self._encode(np.array([tokens[at] for at in batch]))
                vectors.update(zip(batch, encoded, strict=True))
        return np.array([vectors[at] for at in range(len(texts))])

    def _encode(self, tokens: Integers) -> Floats:
        texts, length = tokens.shape
        positions = np.arange(length) + self._first_position
        state = self._weights["embeddings.word_embeddings.weight"][tokens].astype(np.float32)
        state += self._weights["embeddings.position_embeddings.weight"].T[positions]
        if (segments := self._weights.get("embeddings.token_type_embeddings.weight")) is not None:
            state += segments[:, 0]
        states = [self._normed("embeddings.LayerNorm", state.reshape(texts * length, -1))]
        bias = self._distance_bias(length)
        for layer in range(self._layers):
            states.append(self._layer(f"layer.{layer}.", states[-1], texts, bias))
        last, middle = (states[at].reshape(texts, length, -1) for at in (-1, len(states) // 2))
        gist = last[:, 0] if self._pools_first_token else last.mean(axis=1)
        return unit(np.hstack([unit(gist), unit(middle.mean(axis=1))]))

    def _layer(self, layer: str, state: Floats, texts: int, bias: Floats) -> Floats:
        shape = texts, len(state) // texts, self._heads, -1
        query, key, value = (
            self._linear(layer + name, state).reshape(shape).swapaxes(1, 2) for name in "qkv"
        )
        scores = query @ key.swapaxes(2, 3) * query.shape[-1] ** -0.5 + bias
        scores = np.exp(scores - scores.max(axis=-1, keepdims=True))
        attended = (scores / scores.sum(axis=-1, keepdims=True) @ value).swapaxes(1, 2)
        state = state + self._linear(layer + "attended", attended.reshape(state.shape))
        state = self._normed(layer + "attended_norm", state)
        state += self._linear(layer + "narrowed", _gelu(self._linear(layer + "widened", state)))
        return self._normed(layer + "narrowed_norm", state)

    def _distance_bias(self, length: int) -> Floats:
        """MPNet's attention by distance: exact up to 8 tokens, and then in ever wider bands."""
        if (table := self._weights.get("relative_attention_bias.weight")) is None:
            return np.zeros((), np.float32)
        ahead = np.arange(length) - np.arange(length)[:, None]
        far = np.minimum(8 + (2 * np.log2(np.maximum(abs(ahead), 8) / 8)).astype(int), 15)
        return table[:, np.minimum(abs(ahead), far) + 16 * (ahead > 0)]

    def _linear(self, name: str, state: Floats) -> Floats:
        result = state @ self._weights[name + ".weight"]
        result += self._weights[name + ".bias"]
        return result

    def _normed(self, name: str, state: Floats) -> Floats:
        state -= state.mean(axis=1, keepdims=True)
        state /= np.sqrt(np.vecdot(state, state) / state.shape[1] + self._epsilon)[:, None]
        state *= self._weights[name + ".weight"]
        state += self._weights[name + ".bias"]
        return state


def _gelu(values: Floats) -> Floats:
    """The tanh form of Hendrycks and Gimpel (2016), in place because the arrays are large."""
    gate = values * values
    gate *= 0.0356774
    gate += 0.7978846
    gate *= values
    np.tanh(gate, out=gate)
    gate += 1
    gate *= values
    gate *= 0.5
    return gate
