"""Modules, their lifted transforms, layers and losses, and the activations of `jax.nn`."""

from ramie.nn import initializers
from ramie.nn._activations import (
    celu,
    elu,
    gelu,
    glu,
    hard_sigmoid,
    hard_silu,
    hard_swish,
    hard_tanh,
    leaky_relu,
    log_sigmoid,
    log_softmax,
    logsumexp,
    mish,
    one_hot,
    relu,
    relu6,
    selu,
    sigmoid,
    silu,
    soft_sign,
    softmax,
    softplus,
    standardize,
    swish,
    tanh,
)
from ramie.nn._attention import MultiHeadAttention, dot_product_attention, rotary, start_decoding, stop_decoding
from ramie.nn._filters import Filter, collection, everything, path
from ramie.nn._layers import (
    GRU,
    LSTM,
    MLP,
    AvgPool,
    Conv,
    ConvTranspose,
    Dropout,
    Embedding,
    Linear,
    MaxPool,
    Sequential,
)
from ramie.nn._lift import lift
from ramie.nn._losses import (
    cosine_distance,
    hinge_loss,
    huber_loss,
    kl_divergence,
    l2_loss,
    sigmoid_binary_cross_entropy,
    softmax_cross_entropy,
    softmax_cross_entropy_with_integer_labels,
    squared_error,
)
from ramie.nn._module import Mode, Module, Rng
from ramie.nn._normalization import BatchNorm, GroupNorm, LayerNorm, RMSNorm
from ramie.nn._parts import (
    arrays,
    collect,
    eval,
    freeze,
    merge,
    modules,
    reseed,
    sow,
    split,
    stack,
    summary,
    train,
    unfreeze,
)
from ramie.nn._transforms import (
    compute_on,
    cond,
    grad,
    jit,
    mixed_precision,
    remat,
    scan,
    shard_map,
    value_and_grad,
    vmap,
)
from ramie.nn._variables import Param, State, intermediate

__all__ = [
    "GRU", "LSTM", "MLP", "AvgPool", "BatchNorm", "Conv", "ConvTranspose", "Dropout", "Embedding", "Filter",
    "GroupNorm", "LayerNorm", "Linear", "MaxPool", "Mode", "Module", "MultiHeadAttention", "Param", "RMSNorm", "Rng",
    "Sequential", "State", "arrays", "celu", "collect", "collection", "compute_on", "cond", "cosine_distance",
    "dot_product_attention", "elu", "eval", "everything", "freeze", "gelu", "glu", "grad", "hard_sigmoid", "hard_silu",
    "hard_swish", "hard_tanh", "hinge_loss", "huber_loss", "initializers", "intermediate", "jit", "kl_divergence",
    "l2_loss", "leaky_relu", "lift", "log_sigmoid", "log_softmax", "logsumexp", "merge", "mish", "mixed_precision",
    "modules", "one_hot", "path", "relu", "relu6", "remat", "reseed", "rotary", "scan", "selu", "shard_map", "sigmoid",
    "sigmoid_binary_cross_entropy", "silu", "soft_sign", "softmax", "softmax_cross_entropy",
    "softmax_cross_entropy_with_integer_labels", "softplus", "sow", "split", "squared_error", "stack", "standardize",
    "start_decoding", "stop_decoding", "summary", "swish", "tanh", "train", "unfreeze", "value_and_grad", "vmap",
]  # fmt: skip
