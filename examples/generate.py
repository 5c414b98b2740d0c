"""Continues a text with a pretrained GPT-2, and a cache of keys and values.

pip install huggingface_hub 'tokenizers>=1'
hf download openai-community/gpt2 config.json model.safetensors tokenizer.json --local-dir gpt2
python generate.py gpt2 "The meaning of life is" --weights int8
"""

import argparse
import functools
import json
import time
from collections.abc import Callable, Iterator
from pathlib import Path
from typing import Any

import ramie
import ramie.numpy as rnp
from ramie import Array, inference, nn

Weights = dict[str, Any]
Cache = list[tuple[Array, Array]]
FORMATS: dict[str, Callable[[Any], Any]] = {
    "float32": lambda w: w,
    "bfloat16": lambda w: w.astype(rnp.bfloat16),
    "int8": lambda w: inference.quantize(w, 8),
    "int4": lambda w: inference.quantize(w, 4),
}


def load(folder: Path, kind: str) -> Weights:
    arrays = ramie.io.load_arrays(folder / "model.safetensors")
    weights = {name.removeprefix("transformer."): x for name, x in arrays.items() if not name.endswith(".attn.bias")}
    weights["head.c_proj.weight"] = weights["wte.weight"].T
    return {name: FORMATS[kind](x) if ".c_" in name and x.ndim == 2 else x for name, x in weights.items()}


def empty_cache(config: dict[str, Any], length: int) -> Cache:
    shape = config["n_head"], length, config["n_embd"] // config["n_head"]
    return [(rnp.zeros(shape), rnp.zeros(shape)) for _ in range(config["n_layer"])]


@functools.partial(ramie.jit, donate_argnums=1)
def advance(w: Weights, cache: Cache, tokens: Array, start: Array, count: Array) -> tuple[Array, Cache]:
    """Reads the first `count` tokens, from position `start` on, and gives the logits of the next."""

    def norm(name: str, x: Array) -> Any:
        return nn.standardize(x, epsilon=1e-5) * w[f"{name}.weight"] + w[f"{name}.bias"]

    def linear(name: str, x: Array) -> Any:
        return x @ w[f"{name}.weight"] + w[f"{name}.bias"]

    positions = start + rnp.arange(len(tokens))
    x, updated = w["wte.weight"][tokens] + w["wpe.weight"][positions], []
    for i, (keys, values) in enumerate(cache):
        heads, length, width = keys.shape
        q, k, v = (
            linear(f"h.{i}.attn.c_attn", norm(f"h.{i}.ln_1", x)).reshape(-1, 3, heads, width).transpose(1, 2, 0, 3)
        )
        keys, values = keys.at[:, positions].set(k), values.at[:, positions].set(v)
        shares = nn.softmax(q @ keys.mT / width**0.5, where=rnp.arange(length) <= positions[:, None])
        x += linear(f"h.{i}.attn.c_proj", (shares @ values).swapaxes(0, 1).reshape(x.shape))
        x += linear(f"h.{i}.mlp.c_proj", nn.gelu(linear(f"h.{i}.mlp.c_fc", norm(f"h.{i}.ln_2", x))))
        updated.append((keys, values))
    return norm("ln_f", x[count - 1]) @ w["head.c_proj.weight"], updated


def generate(w: Weights, config: dict[str, Any], prompt: list[int], count: int, temperature: float) -> Iterator[int]:
    cache = empty_cache(config, inference.bucket_length(len(prompt) + count))
    logits, cache = advance(w, cache, inference.pad_to_bucket(rnp.array(prompt)), 0, len(prompt))
    for position in range(len(prompt), len(prompt) + count):
        noise = ramie.random.gumbel(ramie.random.key(position), logits.shape)
        token = rnp.argmax(logits + temperature * noise, keepdims=True)
        logits, cache = advance(w, cache, token, position, 1)
        yield int(token.item())


def main() -> None:
    from tokenizers import Tokenizer

    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    parser.add_argument("prompt")
    parser.add_argument("--tokens", type=int, default=60)
    parser.add_argument("--temperature", type=float, default=0.7)
    parser.add_argument("--weights", choices=FORMATS, default="float32")
    options = parser.parse_args()
    config = json.loads((options.folder / "config.json").read_bytes())
    tokenizer = Tokenizer.from_file(str(options.folder / "tokenizer.json")).compile()
    prompt = tokenizer.encode(options.prompt).ids
    if not 0 < len(prompt) <= config["n_positions"] - options.tokens:
        parser.error(f"the prompt must not be empty, and with the new tokens must fit in {config['n_positions']}")

    weights, start = load(options.folder, options.weights), time.perf_counter()
    tokens = list(generate(weights, config, prompt, options.tokens, options.temperature))
    print(tokenizer.decode(prompt + tokens))
    print(f"[{len(tokens)} tokens in {time.perf_counter() - start:.2f} s]")


if __name__ == "__main__":
    main()
