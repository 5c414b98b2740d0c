"""Times pretrained models at batch 1: GPT-2 against the memory's rate, and two others against ONNX Runtime."""

import json
import runpy
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnx
import onnxruntime
from huggingface_hub import hf_hub_download
from turns import times_in_turn

import ramie
import ramie.numpy as rnp
from ramie import nn

Call = Callable[[], Any]
GPT2 = runpy.run_path(str(Path(__file__).parents[1] / "examples" / "generate.py"))


def gpt2_token(kind: str) -> tuple[Call, int]:
    """A call, and the bytes of the matrices that it reads."""
    folder = Path(hf_hub_download("openai-community/gpt2", "model.safetensors")).parent
    config = json.loads(Path(hf_hub_download("openai-community/gpt2", "config.json")).read_bytes())
    weights, cache, token = GPT2["load"](folder, kind), [GPT2["empty_cache"](config, 64)], rnp.array([464])

    def call() -> Any:
        logits, cache[0] = GPT2["advance"](weights, cache[0], token, 32, 1)
        return logits.block_until_ready()

    return call, sum(x.nbytes for x in ramie.tree.leaves([x for name, x in weights.items() if ".c_" in name]))


def on_onnx(model: str | bytes, inputs: dict[str, Any]) -> Call:
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = ramie.config.threads
    options.add_session_config_entry("session.force_spinning_stop", "1")  # Or its threads spin during Ramie's turn.
    session = onnxruntime.InferenceSession(model, options)
    return lambda: session.run(None, inputs)[0]


def bert(w: dict[str, Any], tokens: Any) -> Any:
    def linear(name: str, x: Any) -> Any:
        return x @ w[f"{name}.weight"].T + w[f"{name}.bias"]

    def norm(name: str, x: Any) -> Any:
        return nn.standardize(x, epsilon=1e-12) * w[f"{name}.LayerNorm.weight"] + w[f"{name}.LayerNorm.bias"]

    words, places, kinds = (w[f"embeddings.{each}_embeddings.weight"] for each in ("word", "position", "token_type"))
    x = norm("embeddings", words[tokens] + places[: tokens.shape[1]] + kinds[0])
    for layer in (f"encoder.layer.{i}" for i in range(6)):
        parts = [linear(f"{layer}.attention.self.{each}", x) for each in ("query", "key", "value")]
        mixed = nn.dot_product_attention(*(each.reshape(*tokens.shape, 12, -1) for each in parts)).reshape(x.shape)
        x = norm(f"{layer}.attention.output", x + linear(f"{layer}.attention.output.dense", mixed))
        hidden = nn.gelu(linear(f"{layer}.intermediate.dense", x), approximate=False)
        x = norm(f"{layer}.output", x + linear(f"{layer}.output.dense", hidden))
    return x


def minilm(length: int) -> list[Call]:
    weights = ramie.io.load_arrays(hf_hub_download("sentence-transformers/all-MiniLM-L6-v2", "model.safetensors"))
    tokens = np.random.default_rng(0).integers(1000, 20000, (1, length))
    inputs = {"input_ids": tokens, "attention_mask": tokens * 0 + 1, "token_type_ids": tokens * 0}
    ours = ramie.jit(lambda x: bert(weights, x))
    return [
        lambda: np.asarray(ours(tokens)),
        on_onnx(hf_hub_download("Xenova/all-MiniLM-L6-v2", "onnx/model.onnx"), inputs),
    ]


class Graph:
    """ResNet's operations as nodes of ONNX."""

    def __init__(self, weights: dict[str, Any]) -> None:
        self.weights = weights
        self.nodes: list[Any] = []

    def node(self, kind: str, *inputs: str, **attributes: Any) -> str:
        self.nodes.append(onnx.helper.make_node(kind, inputs, [f"v{len(self.nodes)}"], **attributes))
        return f"v{len(self.nodes) - 1}"

    def conv(self, name: str, norm: str, x: Any, stride: int) -> Any:
        pads = [self.weights[f"{name}.weight"].shape[-1] // 2] * 4
        x = self.node("Conv", x, f"{name}.weight", strides=[stride] * 2, pads=pads)
        return self.node("BatchNormalization", x, *(f"{norm}.{each}" for each in NORM))

    def relu(self, x: Any, other: Any = None) -> Any:
        return self.node("Relu", x if other is None else self.node("Add", x, other))

    def pool(self, x: Any) -> Any:
        return self.node("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[1] * 4)

    def head(self, x: Any) -> Any:
        return self.node(
            "Gemm", self.node("Flatten", self.node("GlobalAveragePool", x)), "fc.weight", "fc.bias", transB=1
        )


class Arrays:
    """The same on Ramie, in the layout that the weights came in."""

    def __init__(self, weights: dict[str, Any]) -> None:
        self.weights = weights

    def conv(self, name: str, norm: str, x: Any, stride: int) -> Any:
        kernel = self.weights[f"{name}.weight"]
        pads = [(kernel.shape[-1] // 2,) * 2] * 2
        x = ramie.lax.conv_general_dilated(
            x, kernel, (stride, stride), pads, dimension_numbers=("NHWC", "OIHW", "NHWC")
        )
        scale, bias, mean, variance = (self.weights[f"{norm}.{each}"] for each in NORM)
        return (x - mean) * (scale * ramie.lax.rsqrt(variance + 1e-5)) + bias

    def relu(self, x: Any, other: Any = None) -> Any:
        return nn.relu(x if other is None else x + other)

    def pool(self, x: Any) -> Any:
        pads = [(0, 0), (1, 1), (1, 1), (0, 0)]
        return ramie.lax.reduce_window(x, -np.inf, ramie.lax.max, (1, 3, 3, 1), (1, 2, 2, 1), pads)

    def head(self, x: Any) -> Any:
        return x.mean((1, 2)) @ self.weights["fc.weight"].T + self.weights["fc.bias"]


NORM = ("weight", "bias", "running_mean", "running_var")


def residual_network(ops: Graph | Arrays, x: Any) -> Any:
    x = ops.pool(ops.relu(ops.conv("conv1", "bn1", x, 2)))
    for block in (f"layer{stage}.{i}" for stage in range(1, 5) for i in range(2)):
        halves = f"{block}.downsample.0.weight" in ops.weights
        inner = ops.relu(ops.conv(f"{block}.conv1", f"{block}.bn1", x, 1 + halves))
        around = ops.conv(f"{block}.downsample.0", f"{block}.downsample.1", x, 2) if halves else x
        x = ops.relu(ops.conv(f"{block}.conv2", f"{block}.bn2", inner, 1), around)
    return ops.head(x)


def resnet18() -> list[Call]:
    stored = ramie.io.load_arrays(hf_hub_download("timm/resnet18.a1_in1k", "model.safetensors"))
    weights = {name: x for name, x in stored.items() if x.ndim > 0}
    image = np.random.default_rng(0).normal(size=(1, 3, 224, 224)).astype(np.float32)
    graph = Graph(weights)
    ends = [
        [onnx.helper.make_tensor_value_info(name, onnx.TensorProto.FLOAT, None)]
        for name in ("x", residual_network(graph, "x"))
    ]
    constants = [onnx.numpy_helper.from_array(np.asarray(x), name) for name, x in weights.items()]
    whole = onnx.helper.make_graph(graph.nodes, "resnet", *ends, constants)
    model = onnx.helper.make_model(whole, opset_imports=[onnx.helper.make_opsetid("", 17)], ir_version=9)
    ours = ramie.jit(lambda x: residual_network(Arrays(weights), x.transpose(0, 2, 3, 1)))
    return [lambda: np.asarray(ours(image)), on_onnx(model.SerializeToString(), {"x": image})]


def main() -> None:
    calls, sizes = zip(*map(gpt2_token, GPT2["FORMATS"]), strict=True)
    times, rate = times_in_turn(calls, 0.1), ramie.machine_limits().bytes_per_second
    print(f"| a token of GPT-2 | ms | float32 / this | share of {rate / 1e9:.0f} GB/s |\n" + "| --- " * 4 + "|")
    for kind, size, seconds in zip(GPT2["FORMATS"], sizes, times, strict=True):
        print(f"| {kind} | {1e3 * seconds:.2f} | {times[0] / seconds:.2f} | {size / seconds / rate:.0%} |")

    print("\n| batch 1 | Ramie, ms | ONNX Runtime, ms | ratio |\n" + "| --- " * 4 + "|")
    for name, pair in {"MiniLM, 16 tokens": minilm(16), "MiniLM, 128": minilm(128), "ResNet-18": resnet18()}.items():
        np.testing.assert_allclose(pair[0](), pair[1](), rtol=1e-3, atol=1e-4)
        ours, theirs = times_in_turn(pair, 0.1)
        print(f"| {name} | {1e3 * ours:.2f} | {1e3 * theirs:.2f} | {theirs / ours:.2f} |")


if __name__ == "__main__":
    main()
