"""The language model of `char_lm`, in Python. Either of the two resumes from the other's checkpoint."""

import argparse
import functools
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

import ramie
import ramie.numpy as rnp
from ramie import Array, nn, optim
from ramie.typing import ArrayLike

WARM_UP = 100
TEMPERATURE = 0.8
SECONDS_BETWEEN_REPORTS = 10
INIT = nn.initializers.normal(0.02)
Linear = functools.partial(nn.Linear, use_bias=False, init=INIT)
Norm = functools.partial(nn.LayerNorm, epsilon=1e-5, use_bias=False)


class Block(nn.Module):
    def __init__(self, width: int, heads: int, rng: nn.Rng) -> None:
        self.attention_norm, self.mlp_norm = Norm(width), Norm(width)
        self.attention = nn.MultiHeadAttention(width, heads, rng, causal=True, use_bias=False, init=INIT)
        self.up, self.down = Linear(width, 4 * width, rng), Linear(4 * width, width, rng)

    @nn.jit  # The blocks are equal, so they share one trace.
    def __call__(self, x: Array) -> Array:
        x += self.attention(self.attention_norm(x))
        return x + self.down(nn.gelu(self.up(self.mlp_norm(x))))


class Transformer(nn.Module):
    """A decoder-only transformer whose embedding is also its output layer."""

    def __init__(self, options: argparse.Namespace, vocabulary: int, rng: nn.Rng) -> None:
        self.tokens = nn.Embedding(vocabulary, options.width, rng, init=INIT)
        self.positions = nn.Embedding(options.context, options.width, rng, init=INIT)
        self.blocks = [Block(options.width, options.heads, rng) for _ in range(options.layers)]
        self.final_norm = Norm(options.width)
        self.context: int = options.context

    def __call__(self, ids: Array, start: ArrayLike = 0) -> Array:
        """The logits of the next token, for ids of [..., length] whose first is at the position `start`."""
        x = self.tokens(ids) + self.positions(rnp.arange(ids.shape[-1]) + start)
        for block in self.blocks:
            x = block(x)
        return self.tokens.attend(self.final_norm(x))


class Training(nn.Module):
    """All that a checkpoint holds."""

    model: Transformer
    optimizer: dict[str, Array]
    batches: nn.Rng
    steps: Array


def losses(model: Transformer, tokens: Array, starts: Array) -> Array:
    """The cross-entropy at each position of the windows that begin at `starts`."""
    positions = starts[:, None] + rnp.arange(model.context)
    return nn.softmax_cross_entropy_with_integer_labels(model(tokens[positions]), tokens[positions + 1])


def make_optimizer(steps: int) -> optim.GradientTransformation:
    rate = optim.warmup_cosine_decay_schedule(1e-5, 1e-3, WARM_UP, max(steps, WARM_UP + 1), 1e-4)
    adamw = optim.adamw(rate, b2=0.99, weight_decay=0.1, mask=nn.path("*.weight"))
    return optim.chain(optim.clip_by_global_norm(1.0), adamw)


@ramie.jit(static_argnums=(2, 3), donate_argnums=0)
def step(now: Training, tokens: Array, batch: int, steps: int) -> tuple[Training, Array]:
    starts = ramie.random.randint(now.batches.next(), (batch,), 0, len(tokens) - now.model.context)
    loss, grads = nn.value_and_grad(lambda model: losses(model, tokens, starts).mean())(now.model)
    updates, state = make_optimizer(steps).update(grads, now.optimizer, now.model)
    return Training(optim.apply_updates(now.model, updates), state, now.batches, now.steps + 1), loss


@ramie.jit
def validation_loss(model: Transformer, tokens: Array) -> Array:
    """The mean loss, with every token but the first predicted once."""
    starts = rnp.arange(0, len(tokens), model.context)
    each = ramie.lax.map(lambda start: losses(model, tokens, start[None]), starts)
    return rnp.mean(each.ravel()[: len(tokens) - 1])


@ramie.jit
def complete(model: Transformer, prompt: Array, key: Array) -> Any:
    """Fills the context after a prompt, a token at a time through the decoding cache."""

    def write_token(now: tuple[Transformer, Array], position: Array) -> Any:
        model, logits = now
        token = ramie.random.categorical(ramie.random.fold_in(key, position), logits / TEMPERATURE)
        return (model, model(token[None], position)[0]), token

    logits = nn.start_decoding(model, (), model.context)(prompt)[-1]
    return ramie.lax.scan(write_token, (model, logits), rnp.arange(len(prompt), model.context))[1]


def run(options: argparse.Namespace) -> None:
    alphabet, ids = np.unique(list(options.text.read_text("utf-8-sig")), return_inverse=True)
    tokens, held_out = rnp.split(rnp.array(ids), [len(ids) * 9 // 10])
    if not 1 < options.context < len(held_out):
        raise ValueError("the context must be at least 2, and shorter than the last tenth of the text")
    rng = nn.Rng(options.seed)
    model = Transformer(options, len(alphabet), rng)
    training = Training(model, make_optimizer(options.steps).init(model), rng.fork("batches"), rnp.zeros((), "int32"))

    about = {"alphabet": "".join(alphabet), "heads": str(options.heads)}  # No array's shape shows these two.
    if options.checkpoint and options.checkpoint.exists():
        if ramie.io.load_metadata(options.checkpoint) != about:
            raise ValueError(f"{options.checkpoint} was trained on other characters, or with other --heads")
        training = ramie.io.load(options.checkpoint, training)
        print(f"resumed after step {training.steps}")

    reported = time.monotonic()
    for done in range(int(training.steps) + 1, options.steps + 1):
        training, loss = step(training, tokens, options.batch, options.steps)
        if done == options.steps or time.monotonic() > reported + SECONDS_BETWEEN_REPORTS:
            print(f"step {done:5}/{options.steps}  loss {loss:.4f}", flush=True)
            reported = time.monotonic()
            if options.checkpoint:
                ramie.io.save(options.checkpoint, training, about)
    print(f"validation loss {validation_loss(training.model, held_out):.4f}")

    kept = options.context // 2  # Whenever the context is full, its second half is the next prompt.
    written = held_out[-kept:].tolist()
    while len(written) < kept + options.sample:
        written += complete(training.model, rnp.array(written[-kept:]), rng.next()).tolist()
    print("\n" + "".join(alphabet[written[kept : kept + options.sample]]))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--text", type=Path, required=True, help="a UTF-8 file")
    parser.add_argument("--checkpoint", type=Path, help="a file to save training to, and to resume it from")
    numbers = {
        "steps": 2000,
        "layers": 4,
        "heads": 4,
        "width": 128,
        "context": 64,
        "batch": 12,
        "sample": 400,
        "seed": 0,
    }
    for name, default in numbers.items():
        parser.add_argument(f"--{name}", type=int, default=default, help="default: %(default)s")
    try:
        run(parser.parse_args())
    except (OSError, ValueError) as error:
        sys.exit(f"char_lm.py: {error}")
