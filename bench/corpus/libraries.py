"""Programs on JAX's libraries, which run only under JAX."""

from typing import Any

from corpus import Program, integers, normal, program


def classifier_step(jax: Any, model: Any, x: Any, y: Any) -> Program:
    import optax

    optimizer = optax.chain(optax.clip_by_global_norm(1.0), optax.sgd(0.01, momentum=0.9))
    parameters = jax.jit(model.init)(jax.random.key(0), x)

    def step(parameters: Any, state: Any, x: Any, y: Any) -> Any:
        def loss(p: Any) -> Any:
            return optax.softmax_cross_entropy_with_integer_labels(model.apply(p, x), y).mean()

        value, gradients = jax.value_and_grad(loss)(parameters)
        updates, state = optimizer.update(gradients, state, parameters)
        return value, optax.apply_updates(parameters, updates), state

    return step, (parameters, optimizer.init(parameters), x, y)


@program
def linen_cnn(jax: Any, jnp: Any) -> Program:
    import flax.linen as nn

    class Network(nn.Module):
        @nn.compact
        def __call__(self, x: Any) -> Any:
            x = nn.max_pool(nn.relu(nn.Conv(16, (3, 3))(x)), (2, 2), (2, 2))
            x = nn.relu(nn.GroupNorm(4)(nn.Conv(32, (3, 3), strides=2)(x)))
            return nn.Dense(10)(nn.relu(nn.Dense(64)(x.reshape(len(x), -1))))

    return classifier_step(jax, Network(), normal(32, 28, 28, 1), integers(10, 32))


@program
def linen_transformer(jax: Any, jnp: Any) -> Program:
    import flax.linen as nn

    class Network(nn.Module):
        @nn.compact
        def __call__(self, tokens: Any) -> Any:
            x = nn.Embed(100, 64)(tokens)
            for _ in range(2):
                x += nn.MultiHeadDotProductAttention(4)(nn.LayerNorm()(x), mask=nn.make_causal_mask(tokens))
                x += nn.Dense(64)(nn.gelu(nn.Dense(256)(nn.LayerNorm()(x))))
            return nn.Dense(100)(x)

    return classifier_step(jax, Network(), integers(100, 16, 64), integers(99, 16, 64))


@program
def linen_lstm(jax: Any, jnp: Any) -> Program:
    import flax.linen as nn

    class Network(nn.Module):
        @nn.compact
        def __call__(self, x: Any) -> Any:
            return nn.Dense(5)(jnp.asarray(nn.RNN(nn.OptimizedLSTMCell(64))(x))[:, -1])

    return classifier_step(jax, Network(), normal(32, 50, 16), integers(5, 32))


@program
def nnx_mlp(jax: Any, jnp: Any) -> Program:
    import optax
    from flax import nnx

    rngs = nnx.Rngs(0)
    model = nnx.Sequential(
        nnx.Linear(32, 128, rngs=rngs),
        nnx.BatchNorm(128, rngs=rngs),
        nnx.relu,
        nnx.Dropout(0.1, rngs=rngs),
        nnx.Linear(128, 4, rngs=rngs),
    )
    graph, state = nnx.split((model, nnx.Optimizer(model, optax.adamw(1e-3, eps=1e-4), wrt=nnx.Param)))

    def step(state: Any, x: Any, y: Any) -> Any:
        model, optimizer = nnx.merge(graph, state)
        loss, gradients = nnx.value_and_grad(lambda m: ((m(x) - y) ** 2).mean())(model)
        optimizer.update(model, gradients)
        return loss, nnx.state((model, optimizer))

    return step, (state, normal(128, 32), normal(128, 4))


@program
def optax_lbfgs(jax: Any, jnp: Any) -> Program:
    import optax

    def fit(w: Any, x: Any, y: Any) -> Any:
        def loss(w: Any) -> Any:
            return optax.sigmoid_binary_cross_entropy(x @ w, y).mean() + 0.01 * w @ w

        optimizer, value_and_grad = optax.lbfgs(), optax.value_and_grad_from_state(loss)

        def step(carry: Any, _: None) -> Any:
            w, state = carry
            value, gradient = value_and_grad(w, state=state)
            updates, state = optimizer.update(gradient, state, w, value=value, grad=gradient, value_fn=loss)
            return (optax.apply_updates(w, updates), state), value

        return jax.lax.scan(step, (w, optimizer.init(w)), length=20)[1]

    return fit, (jnp.zeros(20), normal(200, 20), normal(200) > 0)


@program
def equinox_neural_ode(jax: Any, jnp: Any) -> Program:
    import diffrax
    import equinox as eqx

    weights, rest = eqx.partition(eqx.nn.MLP(2, 2, 32, 2, jax.nn.softplus, key=jax.random.key(0)), eqx.is_array)

    def loss(weights: Any, starts: Any) -> Any:
        term = diffrax.ODETerm(lambda t, y, args: eqx.combine(weights, rest)(y))
        saved = diffrax.SaveAt(ts=jnp.linspace(0, 1, 10))

        def solve(y: Any) -> Any:
            return diffrax.diffeqsolve(term, diffrax.Tsit5(), 0.0, 1.0, 0.1, y, saveat=saved, max_steps=64).ys

        return (jax.vmap(solve)(starts) ** 2).mean()

    return jax.value_and_grad(loss), (weights, normal(16, 2))


@program
def diffrax_stiff(jax: Any, jnp: Any) -> Program:
    import diffrax

    def robertson(t: Any, y: Any, k: Any) -> Any:
        first, second, third = k[0] * y[0], k[1] * y[1] ** 2, k[2] * y[1] * y[2]
        return jnp.stack([third - first, first - second - third, second])

    def solve(k: Any) -> Any:
        control = diffrax.PIDController(rtol=1e-5, atol=1e-7)
        start = jnp.array([1.0, 0.0, 0.0])
        term, solver = diffrax.ODETerm(robertson), diffrax.Kvaerno5()
        return diffrax.diffeqsolve(term, solver, 0.0, 100.0, 2e-4, start, k, stepsize_controller=control).ys

    return solve, (jnp.array([0.04, 3e7, 1e4]),)


@program
def diffrax_sde(jax: Any, jnp: Any) -> Program:
    import diffrax

    def path(key: Any) -> Any:
        noise = diffrax.VirtualBrownianTree(0.0, 1.0, 1e-2, (), key)
        drift, spread = diffrax.ODETerm(lambda t, y, _: -y), diffrax.ControlTerm(lambda t, y, _: 0.3 * y, noise)
        return diffrax.diffeqsolve(diffrax.MultiTerm(drift, spread), diffrax.Euler(), 0.0, 1.0, 0.02, 1.0).ys

    return jax.vmap(path), (jax.random.split(jax.random.key(0), 16),)


@program
def numpyro_nuts(jax: Any, jnp: Any) -> Program:
    import numpyro
    import numpyro.distributions as dist

    def schools(y: Any, sigma: Any) -> None:
        mu, tau = numpyro.sample("mu", dist.Normal(0, 5)), numpyro.sample("tau", dist.HalfCauchy(5))
        with numpyro.plate("schools", len(y)):
            numpyro.sample("y", dist.Normal(mu + tau * numpyro.sample("z", dist.Normal()), sigma), obs=y)

    data = 10 * normal(8), 12 + normal(8)
    kernel = numpyro.infer.NUTS(schools, step_size=0.2, adapt_step_size=False)
    start = kernel.init(jax.random.key(0), 0, model_args=data)

    def sample(state: Any) -> Any:
        return jax.lax.scan(lambda s, _: (kernel.sample(s, data, {}), s.z), state, length=10)[1]

    return sample, (start,)


@program
def numpyro_svi(jax: Any, jnp: Any) -> Program:
    import numpyro
    import numpyro.distributions as dist
    from numpyro.infer import SVI, Trace_ELBO, autoguide

    def counts(x: Any, group: Any, y: Any) -> None:
        w = numpyro.sample("w", dist.Normal().expand([x.shape[1]]).to_event())
        offset = numpyro.sample("offset", dist.StudentT(4).expand([20]).to_event())
        shape = numpyro.sample("shape", dist.Gamma(2, 1))
        numpyro.sample("y", dist.NegativeBinomial2(jnp.exp(0.1 * x @ w + offset[group]), shape), obs=y)

    data = normal(500, 10), integers(20, 500), integers(9, 500)
    svi = SVI(counts, autoguide.AutoNormal(counts), numpyro.optim.Adam(0.01), Trace_ELBO())

    def fit(state: Any) -> Any:
        return jax.lax.scan(lambda s, _: svi.update(s, *data), state, length=50)[1]

    return fit, (svi.init(jax.random.key(0), *data),)


@program
def blackjax_hmc(jax: Any, jnp: Any) -> Program:
    import blackjax

    x, y = jnp.asarray(normal(200, 10)), normal(200) > 0

    def log_density(w: Any) -> Any:
        return jax.nn.log_sigmoid(jnp.where(y, 1, -1) * (x @ w)).sum() + jax.scipy.stats.norm.logpdf(w).sum()

    hmc = blackjax.hmc(log_density, 0.02, jnp.ones(10), 20)

    def sample(keys: Any) -> Any:
        return jax.lax.scan(lambda s, key: (hmc.step(key, s)[0], s.position), hmc.init(jnp.zeros(10)), keys)[1]

    return sample, (jax.random.split(jax.random.key(0), 20),)


@program
def gymnax_rollouts(jax: Any, jnp: Any) -> Program:
    import gymnax

    def rollout(name: str, key: Any) -> Any:
        game, rules = gymnax.make(name)

        def step(state: Any, key: Any) -> Any:
            choice, chance = jax.random.split(key)
            _, state, reward, *_ = game.step(chance, state, game.action_space(rules).sample(choice), rules)
            return state, reward

        return jax.lax.scan(step, game.reset(key, rules)[1], jax.random.split(key, 50))[1].sum()

    def play(keys: Any) -> Any:
        return [
            jax.vmap(lambda key, name=name: rollout(name, key))(keys) for name in ("CartPole-v1", "Breakout-MinAtar")
        ]

    return play, (jax.random.split(jax.random.key(0), 32),)
