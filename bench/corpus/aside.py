"""The programs that are kept aside: they are timed, but the compiler is not tuned on them."""

from typing import Any

import numpy as np

from corpus import Program, integers, layers, mlp, normal, program


@program
def langevin(jax: Any, jnp: Any) -> Program:
    """Many chains on a mixture of Gaussians."""

    def sample(starts: Any, centres: Any) -> Any:
        score = jax.grad(lambda x: jax.nn.logsumexp(-0.5 * ((x - centres) ** 2).sum(-1)))

        def chain(x: Any, key: Any) -> Any:
            def step(x: Any, key: Any) -> Any:
                return x + 0.01 * score(x) + 0.02**0.5 * jax.random.normal(key, x.shape), None

            return jax.lax.scan(step, x, jax.random.split(key, 100))[0]

        return jax.vmap(chain)(starts, jax.random.split(jax.random.key(0), len(starts)))

    return sample, (normal(128, 5), normal(8, 5))


@program
def stein(jax: Any, jnp: Any) -> Program:
    def step(_: Any, x: Any) -> Any:
        def kernel(a: Any, b: Any) -> Any:
            return jnp.exp(-((a - b) ** 2).sum() / 4)

        def push(b: Any) -> Any:
            k, slope = jax.vmap(jax.value_and_grad(kernel), (0, None))(x, b)
            return (k[:, None] * -(x**3) + slope).mean(0)

        return x + 0.1 * jax.vmap(push)(x)

    return lambda x: jax.lax.fori_loop(0, 10, step, x), (normal(300, 4),)


@program
def lorenz96(jax: Any, jnp: Any) -> Program:
    def misfit(x: Any, observed: Any) -> Any:
        def slope(x: Any) -> Any:
            return (jnp.roll(x, -1) - jnp.roll(x, 2)) * jnp.roll(x, 1) - x + 8

        def step(x: Any, y: Any) -> Any:
            a = slope(x)
            b = slope(x + 0.0025 * a)
            c = slope(x + 0.0025 * b)
            x += 0.005 / 6 * (a + 2 * b + 2 * c + slope(x + 0.005 * c))
            return x, ((x - y) ** 2).mean()

        return jax.lax.scan(step, x, observed)[1].mean()

    return jax.grad(misfit), (normal(40), normal(300, 40))


@program
def shallow_water(jax: Any, jnp: Any) -> Program:
    def step(_: Any, state: Any) -> Any:
        h, u, v = state
        u = u.at[1:-1].add(-0.1 * (h[1:] - h[:-1]))
        v = v.at[:, 1:-1].add(-0.1 * (h[:, 1:] - h[:, :-1]))
        depth = jnp.pad(1 + h, 1, mode="edge")
        across = u * jnp.where(u > 0, depth[:-1, 1:-1], depth[1:, 1:-1])
        along = v * jnp.where(v > 0, depth[1:-1, :-1], depth[1:-1, 1:])
        return h - 0.1 * (jnp.diff(across, axis=0) + jnp.diff(along, axis=1)), u, v

    def run(h: Any) -> Any:
        return jax.lax.fori_loop(0, 50, step, (h, jnp.zeros((151, 150)), jnp.zeros((150, 151))))

    return run, (normal(150, 150, scale=0.01),)


@program
def cloth(jax: Any, jnp: Any) -> Program:
    def run(x: Any, first: Any, second: Any) -> Any:
        def step(state: Any, _: None) -> Any:
            x, v = state
            apart = x[first] - x[second]
            length = jnp.linalg.norm(apart, axis=-1, keepdims=True) + 1e-3
            pull = (length - 1) * apart / length
            v = (0.99 * v).at[first].add(-0.01 * pull).at[second].add(0.01 * pull).at[0].set(0)
            return (x + 0.01 * v, v), None

        return jax.lax.scan(step, (x, jnp.zeros_like(x)), length=50)[0][0]

    return run, (normal(400, 3), integers(400, 1500), integers(400, 1500, seed=1))


@program
def quadrotors(jax: Any, jnp: Any) -> Program:
    def cost(gains: Any, start: Any) -> Any:
        def step(state: Any, _: None) -> Any:
            p, v, q, w = state
            u = jnp.tanh(gains @ jnp.concatenate([p, v, q[1:], w]))
            t = 2 * jnp.cross(q[1:], jnp.array([0.0, 0.0, 1.0]))
            up = jnp.array([0.0, 0.0, 1.0]) + q[0] * t + jnp.cross(q[1:], t)
            q += 0.01 * jnp.concatenate([-(q[1:] @ w)[None], q[0] * w + jnp.cross(q[1:], w)])
            v += 0.02 * (up * (9.8 + u[0]) - jnp.array([0.0, 0.0, 9.8]))
            return (p + 0.02 * v, v, q / jnp.linalg.norm(q), w + 0.02 * u[1:]), p @ p

        return jax.lax.scan(step, (start, 0 * start, jnp.array([1.0, 0, 0, 0]), 0 * start), length=50)[1].mean()

    return jax.grad(lambda g, s: jax.vmap(cost, (None, 0))(g, s).mean()), (normal(4, 12, scale=0.1), normal(64, 3))


@program
def connect_four(jax: Any, jnp: Any) -> Program:
    def step(state: Any, key: Any) -> Any:
        board, player = state
        column = jax.random.categorical(key, jnp.where(board[-1] == 0, 0.0, -1e9))
        board = board.at[(board[:, column] != 0).sum(), column].set(player)
        own = board == player
        across = own[:, :-3] & own[:, 1:-2] & own[:, 2:-1] & own[:, 3:]
        upward = own[:-3] & own[1:-2] & own[2:-1] & own[3:]
        wins = across.any() | upward.any()
        return (jnp.where(wins, 0, board), -player), wins * player

    def play(seed: Any) -> Any:
        keys = jax.random.split(jax.random.key(seed), 42)
        return jax.lax.scan(step, (jnp.zeros((6, 7), int), jnp.int32(1)), keys)[1].sum()

    return jax.vmap(play), (np.arange(512, dtype=np.int32),)


@program
def q_learning(jax: Any, jnp: Any) -> Program:
    def learn(following: Any, rewards: Any) -> Any:
        def step(state: Any, key: Any) -> Any:
            q, s = state
            coin, pick = jax.random.split(key)
            a = jnp.where(jax.random.bernoulli(coin, 0.3), jax.random.randint(pick, (), 0, 4), q[s].argmax())
            q = q.at[s, a].add(0.1 * (rewards[s, a] + 0.9 * q[following[s, a]].max() - q[s, a]))
            return (q, following[s, a]), None

        return jax.lax.scan(step, (0 * rewards, jnp.int32(0)), jax.random.split(jax.random.key(0), 3000))[0][0]

    return learn, (integers(500, 500, 4), normal(500, 4))


@program
def viterbi(jax: Any, jnp: Any) -> Program:
    def decode(transitions: Any, emissions: Any) -> Any:
        def forward(best: Any, emitted: Any) -> Any:
            scores = best[:, None] + transitions
            return scores.max(0) + emitted, scores.argmax(0)

        best, choices = jax.lax.scan(forward, emissions[0], emissions[1:])
        return jax.lax.scan(lambda s, choice: (choice[s], s), best.argmax(), choices, reverse=True)[1]

    return jax.vmap(decode, (None, 0)), (normal(24, 24), normal(16, 200, 24))


@program
def regulator(jax: Any, jnp: Any) -> Program:
    """The Riccati recursion."""

    def gains(a: Any, b: Any) -> Any:
        def step(p: Any, model: Any) -> Any:
            a, b = model
            factor = jax.scipy.linalg.cho_factor(jnp.eye(b.shape[1]) + b.T @ p @ b)
            k = jax.scipy.linalg.cho_solve(factor, b.T @ p @ a)
            return jnp.eye(len(p)) + a.T @ p @ (a - b @ k), k

        return jax.lax.scan(step, jnp.eye(a.shape[1]), (a, b), reverse=True)[1]

    return gains, (normal(200, 14, 14, scale=0.2), normal(200, 14, 6, scale=0.3))


@program
def sliced_wasserstein(jax: Any, jnp: Any) -> Program:
    def distance(x: Any, y: Any, directions: Any) -> Any:
        return ((jnp.sort(x @ directions, axis=0) - jnp.sort(y @ directions, axis=0)) ** 2).mean()

    return jax.value_and_grad(distance), (normal(1000, 8), normal(1000, 8, seed=1), normal(8, 50))


@program
def k_means(jax: Any, jnp: Any) -> Program:
    def fit(x: Any) -> Any:
        def step(_: Any, centres: Any) -> Any:
            nearest = ((x[:, None] - centres) ** 2).sum(-1).argmin(1)
            counts = jnp.bincount(nearest, length=len(centres))
            return jax.ops.segment_sum(x, nearest, len(centres)) / jnp.maximum(counts, 1)[:, None]

        return jax.lax.fori_loop(0, 3, step, x[:20])

    return fit, (normal(10000, 6),)


@program
def graph_attention(jax: Any, jnp: Any) -> Program:
    def loss(weights: Any, x: Any, senders: Any, receivers: Any) -> Any:
        h = (x @ weights[0]).reshape(len(x), 4, -1)
        scores = jax.nn.leaky_relu((h * weights[1]).sum(-1)[senders] + (h * weights[2]).sum(-1)[receivers])
        shares = jnp.exp(scores - jax.ops.segment_max(scores, receivers, len(x))[receivers])
        shares /= jax.ops.segment_sum(shares, receivers, len(x))[receivers]
        return (jax.nn.elu(jax.ops.segment_sum(shares[..., None] * h[senders], receivers, len(x))) ** 2).mean()

    weights = normal(64, 32, scale=0.1), normal(4, 8), normal(4, 8, seed=1)
    return jax.grad(loss), (weights, normal(2000, 64), integers(2000, 10000), integers(2000, 10000, seed=1))


@program
def radiance_field(jax: Any, jnp: Any) -> Program:
    def loss(weights: Any, directions: Any, colours: Any) -> Any:
        points = directions[:, None] * jnp.linspace(0.5, 2, 32)[:, None]
        waves = [f(2.0**k * points) for k in range(4) for f in (jnp.sin, jnp.cos)]
        out = mlp(weights, jnp.concatenate([points, *waves], -1), jax.nn.silu)
        opacity = 1 - jnp.exp(-0.05 * jax.nn.softplus(out[..., 3]))
        seen = opacity * jnp.cumprod(1 - opacity + 1e-10, -1)
        return (((seen[..., None] * jax.nn.sigmoid(out[..., :3])).sum(1) - colours) ** 2).mean()

    return jax.grad(loss), (layers(27, 64, 64, 4), normal(256, 3), normal(256, 3, seed=1))


@program
def meta_learning(jax: Any, jnp: Any) -> Program:
    def loss(weights: Any, x: Any, y: Any) -> Any:
        return ((mlp(weights, x, jnp.tanh) - y) ** 2).mean()

    def adapted(weights: Any, x: Any, y: Any) -> Any:
        own = jax.tree.map(lambda w, g: w - 0.1 * g, weights, jax.grad(loss)(weights, x[:10], y[:10]))
        return loss(own, x[10:], y[10:])

    tasks = normal(25, 20, 1), normal(25, 20, 1, seed=1)
    return jax.grad(lambda w, x, y: jax.vmap(adapted, (None, 0, 0))(w, x, y).mean()), (layers(1, 40, 40, 1), *tasks)
