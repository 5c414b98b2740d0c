"""The programs that the compiler is tuned on."""

from typing import Any

import numpy as np

from corpus import Program, integers, layers, mlp, normal, program


@program
def hmc(jax: Any, jnp: Any) -> Program:
    """Hamiltonian Monte Carlo for a logistic regression."""

    def sample(x: Any, y: Any) -> Any:
        def energy(w: Any) -> Any:
            z = x @ w
            return jnp.sum(jnp.logaddexp(0, z) - y * z) + 0.5 * w @ w

        def leapfrog(_: Any, state: Any) -> Any:
            w, p = state
            p -= 0.005 * jax.grad(energy)(w)
            w += 0.01 * p
            return w, p - 0.005 * jax.grad(energy)(w)

        def step(w: Any, key: Any) -> Any:
            kick, coin = jax.random.split(key)
            p = jax.random.normal(kick, w.shape)
            new, q = jax.lax.fori_loop(0, 10, leapfrog, (w, p))
            gain = energy(w) - energy(new) + 0.5 * (p @ p - q @ q)
            w = jnp.where(jnp.log(jax.random.uniform(coin)) < gain, new, w)
            return w, w

        return jax.lax.scan(step, jnp.zeros(x.shape[1]), jax.random.split(jax.random.key(0), 20))[1]

    return sample, (normal(1000, 25), (normal(1000) > 0).astype(np.float32))


@program
def ising(jax: Any, jnp: Any) -> Program:
    """Metropolis on a lattice, a spin at a time."""

    def sweep(spins: Any) -> Any:
        n = len(spins)

        def flip(s: Any, key: Any) -> Any:
            place, coin = jax.random.split(key)
            i, j = jax.random.randint(place, (2,), 0, n)
            field = s[(i + 1) % n, j] + s[i - 1, j] + s[i, (j + 1) % n] + s[i, j - 1]
            accepted = jax.random.uniform(coin) < jnp.exp(-0.8 * s[i, j] * field)
            return s.at[i, j].multiply(jnp.where(accepted, -1, 1)), None

        return jax.lax.scan(flip, spins, jax.random.split(jax.random.key(0), 4000))[0]

    return sweep, (2 * integers(2, 64, 64) - 1,)


@program
def particle_filter(jax: Any, jnp: Any) -> Program:
    def likelihood(observations: Any) -> Any:
        n = 2000

        def step(x: Any, inputs: Any) -> Any:
            y, key = inputs
            move, pick = jax.random.split(key)
            x = 0.95 * x + 0.2 * jax.random.normal(move, (n,))
            log_weights = jax.scipy.stats.norm.logpdf(y, 0, jnp.exp(x / 2))
            points = (jax.random.uniform(pick) + jnp.arange(n)) / n
            chosen = jnp.searchsorted(jnp.cumsum(jax.nn.softmax(log_weights)), points)
            return x[chosen], jax.nn.logsumexp(log_weights)

        keys = jax.random.split(jax.random.key(0), len(observations))
        return jax.lax.scan(step, jnp.zeros(n), (observations, keys))[1].sum()

    return likelihood, (normal(50),)


@program
def lattice_boltzmann(jax: Any, jnp: Any) -> Program:
    moves = np.array([[0, 0], [1, 0], [0, 1], [-1, 0], [0, -1], [1, 1], [-1, 1], [-1, -1], [1, -1]])
    shares = np.array([16, 4, 4, 4, 4, 1, 1, 1, 1], np.float32) / 36
    c = moves.astype(np.float32)

    def step(_: Any, f: Any) -> Any:
        density = f.sum(-1, keepdims=True)
        u = jnp.einsum("xyq,qd->xyd", f, c) / density
        along = jnp.einsum("xyd,qd->xyq", u, c)
        f += 1.2 * (density * shares * (1 + 3 * along + 4.5 * along**2 - 1.5 * (u**2).sum(-1, keepdims=True)) - f)
        for q, move in enumerate(moves):
            f = f.at[:, :, q].set(jnp.roll(f[:, :, q], tuple(move.tolist()), (0, 1)))
        return f

    return lambda f: jax.lax.fori_loop(0, 10, step, f), (shares * (1 + normal(200, 50, 9, scale=0.01)),)


@program
def heat(jax: Any, jnp: Any) -> Program:
    """A stencil that writes the inside of a grid, and then its borders."""

    def step(_: Any, u: Any) -> Any:
        around = u[2:, 1:-1] + u[:-2, 1:-1] + u[1:-1, 2:] + u[1:-1, :-2]
        u = u.at[1:-1, 1:-1].add(0.2 * (around - 4 * u[1:-1, 1:-1]))
        return u.at[0].set(1.0).at[-1].set(u[-2]).at[:, 0].set(0.0).at[:, -1].set(u[:, -2])

    return lambda u: jax.lax.fori_loop(0, 100, step, u), (normal(128, 128),)


@program
def particle_in_cell(jax: Any, jnp: Any) -> Program:
    def run(x: Any, v: Any) -> Any:
        cells = 256

        def step(_: Any, state: Any) -> Any:
            x, v = state
            left = jnp.floor(x).astype(int)
            share, right = x - left, (left + 1) % cells
            charge = jnp.zeros(cells).at[left].add(1 - share).at[right].add(share)
            field = jnp.cumsum(charge / charge.mean() - 1)
            v += 0.01 * (field[left] * (1 - share) + field[right] * share - field.mean())
            return (x + 0.1 * v) % cells, v

        return jax.lax.fori_loop(0, 10, step, (x, v))[1]

    return run, (np.abs(normal(20000, scale=1000)) % 256, normal(20000, seed=1))


@program
def gravity(jax: Any, jnp: Any) -> Program:
    def run(x: Any, mass: Any) -> Any:
        def step(state: Any, _: None) -> Any:
            x, v = state
            apart = x[None] - x[:, None]
            v += 1e-3 * jnp.einsum("ijd,ij,j->id", apart, ((apart**2).sum(-1) + 0.1) ** -1.5, mass)
            return (x + 1e-3 * v, v), None

        return jax.lax.scan(step, (x, jnp.zeros_like(x)), length=5)[0]

    return run, (normal(500, 3), np.abs(normal(500)))


@program
def lennard_jones(jax: Any, jnp: Any) -> Program:
    """Forces from a list of neighbours."""

    def energy(x: Any, neighbours: Any) -> Any:
        apart = x[:, None] - x[neighbours]
        apart -= 10 * jnp.round(apart / 10)
        inverse = (1 + (apart**2).sum(-1)) ** -3
        return jnp.sum(4 * (inverse**2 - inverse))

    return jax.value_and_grad(energy), (normal(2000, 3, scale=3), integers(2000, 2000, 40))


@program
def robot_arm(jax: Any, jnp: Any) -> Program:
    """Lagrangian dynamics of seven links, for many starts."""

    def tips(q: Any) -> Any:
        angles = jnp.cumsum(q)
        return jnp.cumsum(jnp.stack([jnp.sin(angles), -jnp.cos(angles)], -1), 0)

    def step(state: Any, _: None) -> Any:
        q, v = state
        jacobian = jax.jacfwd(tips)(q)
        inertia = jnp.einsum("kdi,kdj->ij", jacobian, jacobian) + 0.1 * jnp.eye(len(q))
        v += 0.01 * jnp.linalg.solve(inertia, -9.8 * jacobian[:, 1].sum(0) - 0.1 * v)
        return (q + 0.01 * v, v), None

    return jax.vmap(lambda q: jax.lax.scan(step, (q, 0 * q), length=30)[0][0]), (normal(64, 7, scale=0.3),)


@program
def snake(jax: Any, jnp: Any) -> Program:
    """A game on a grid, stepped under vmap."""

    def step(state: Any, key: Any) -> Any:
        board, head, food, length = state
        turn, place = jax.random.split(key)
        head = (head + jnp.array([[0, 1], [1, 0], [0, -1], [-1, 0]])[jax.random.randint(turn, (), 0, 4)]) % 12
        eats, dies = jnp.all(head == food), board[head[0], head[1]] > 0
        length = jnp.where(dies, 2, length + eats)
        board = jnp.where(dies, 0, jnp.maximum(board - 1, 0)).at[head[0], head[1]].set(length)
        food = jax.lax.cond(eats, lambda: jax.random.randint(place, (2,), 0, 12), lambda: food)
        return (board, head, food, length), eats

    def play(seed: Any) -> Any:
        start = jnp.zeros((12, 12), int), jnp.array([5, 5]), jnp.array([5, 7]), jnp.int32(2)
        return jax.lax.scan(step, start, jax.random.split(jax.random.key(seed), 100))[1].sum()

    return jax.vmap(play), (np.arange(256, dtype=np.int32),)


@program
def tracker(jax: Any, jnp: Any) -> Program:
    """An extended Kalman filter of twelve states."""

    def run(a: Any, c: Any, observations: Any) -> Any:
        def move(x: Any) -> Any:
            return x + 0.1 * jnp.tanh(a @ x)

        def step(state: Any, y: Any) -> Any:
            x, p = state
            f = jax.jacfwd(move)(x)
            x, p = move(x), f @ p @ f.T + 0.1 * jnp.eye(12)
            gain = jnp.linalg.solve(c @ p @ c.T + jnp.eye(len(c)), c @ p).T
            x += gain @ (y - c @ x)
            p -= gain @ c @ p
            return (x, (p + p.T) / 2), x

        return jax.lax.scan(step, (jnp.zeros(12), jnp.eye(12)), observations)[1]

    return run, (normal(12, 12, scale=0.2), normal(10, 12, scale=0.3), normal(300, 10))


@program
def sinkhorn(jax: Any, jnp: Any) -> Program:
    def cost(x: Any, y: Any) -> Any:
        c = ((x[:, None] - y[None]) ** 2).sum(-1)

        def step(_: Any, potentials: Any) -> Any:
            f = -0.5 * jax.nn.logsumexp((potentials[1] - c) / 0.5, axis=1, b=1 / len(y))
            return f, -0.5 * jax.nn.logsumexp((f[:, None] - c) / 0.5, axis=0, b=1 / len(x))

        f, g = jax.lax.fori_loop(0, 20, step, (jnp.zeros(len(x)), jnp.zeros(len(y))))
        return f.mean() + g.mean()

    return cost, (normal(400, 2), normal(300, 2))


@program
def graph_network(jax: Any, jnp: Any) -> Program:
    def loss(weights: Any, x: Any, senders: Any, receivers: Any) -> Any:
        for edge, node in weights:
            messages = mlp(edge, jnp.concatenate([x[senders], x[receivers]], -1), jax.nn.relu)
            x += mlp(node, jax.ops.segment_sum(messages, receivers, len(x)), jax.nn.relu)
        return (x**2).mean()

    weights = [(layers(64, 32, 32), layers(32, 32))] * 2
    return jax.grad(loss), (weights, normal(1000, 32), integers(1000, 8000), integers(1000, 8000, seed=1))


@program
def beam_search(jax: Any, jnp: Any) -> Program:
    def search(transitions: Any) -> Any:
        def step(state: Any, _: None) -> Any:
            last, scores = state
            scores, best = jax.lax.top_k((scores[:, None] + transitions[last]).ravel(), len(last))
            return (best % len(transitions), scores), scores

        return jax.lax.scan(step, (jnp.arange(8), jnp.zeros(8)), length=30)[1]

    return search, (normal(2000, 2000),)


@program
def nearest_neighbours(jax: Any, jnp: Any) -> Program:
    def classify(queries: Any, points: Any, labels: Any) -> Any:
        distances = (queries**2).sum(1)[:, None] - 2 * queries @ points.T + (points**2).sum(1)
        return jax.nn.one_hot(labels[jax.lax.top_k(-distances, 10)[1]], 5).sum(1)

    return classify, (normal(200, 16), normal(5000, 16), integers(5, 5000))


@program
def filter_bank(jax: Any, jnp: Any) -> Program:
    """Convolutions with one channel."""

    def run(signal: Any, taps: Any, image: Any, window: Any) -> Any:
        return jnp.convolve(signal, taps, "same"), jax.scipy.signal.convolve2d(image, window, "same")

    return run, (normal(50001), normal(65), normal(256, 256), normal(7, 7))


@program
def private_gradients(jax: Any, jnp: Any) -> Program:
    """Clipped gradients of each example, which has four tokens."""

    def gradient(weights: Any, x: Any, y: Any) -> Any:
        def clipped(x: Any, y: Any) -> Any:
            g = jax.grad(lambda w: ((mlp(w, x, jnp.tanh) - y) ** 2).mean())(weights)
            norm = jnp.sqrt(sum((each**2).sum() for each in jax.tree.leaves(g)))
            return jax.tree.map(lambda each: each / jnp.maximum(norm, 1), g)

        return jax.tree.map(lambda each: each.mean(0), jax.vmap(clipped)(x, y))

    return gradient, (layers(64, 128, 128, 8), normal(64, 4, 64), normal(64, 4, 8))


@program
def autoencoder(jax: Any, jnp: Any) -> Program:
    def loss(weights: Any, x: Any) -> Any:
        mean, log_scale = jnp.split(mlp(weights[0], x, jax.nn.softplus), 2, -1)
        z = mean + jnp.exp(log_scale) * jax.random.normal(jax.random.key(0), mean.shape)
        logits = mlp(weights[1], z, jax.nn.softplus)
        fit = (x * jax.nn.log_sigmoid(logits) + (1 - x) * jax.nn.log_sigmoid(-logits)).sum(-1)
        return (0.5 * (mean**2 + jnp.exp(2 * log_scale) - 2 * log_scale).sum(-1) - fit).mean()

    weights = layers(784, 128, 20), layers(10, 128, 784)
    return jax.value_and_grad(loss), (weights, (normal(128, 784) > 1).astype(np.float32))
