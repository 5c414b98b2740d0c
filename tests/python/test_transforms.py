"""The transforms, with JAX's arguments and on Python's trees."""

import collections
import dataclasses
import functools

import numpy as np
import pytest

import ramie
import ramie.numpy as rnp
from oracle import agree

Point = collections.namedtuple("Point", "x y")
X = np.linspace(-1, 2, 6, dtype=np.float32).reshape(2, 3)


def test_grad_takes_argnums_aux_keywords_and_arguments_that_are_not_arrays():
    def program(fw):
        def f(tree, label, scale, *, power):
            return (fw.np.sum(tree["w"] ** power) * scale * len(label) + tree["p"].x, [tree["p"], None, label, 3])

        args = {"w": X, "p": Point(2.0, np.float32(3))}, "abc", 0.5
        return fw.top.grad(f, has_aux=True)(*args, power=3), fw.top.value_and_grad(f, (2, 0), True)(*args, power=2)

    agree(program)


def test_jvp_linearize_and_vjp():
    def program(fw):
        def f(x, y):
            return {"a": fw.np.sin(x) * y}, x.sum()

        value, linear = fw.top.linearize(f, X, 2.0)
        _, pullback, aux = fw.top.vjp(f, X, 2.0, has_aux=True)
        return value, linear(X, 1.0), pullback({"a": X}), aux, fw.top.jvp(f, [X, 2.0], [X, 3.0], has_aux=True)

    agree(program)


@pytest.mark.parametrize("name", ["jacfwd", "jacrev", "hessian"])
def test_jacobians_nest_the_trees(name):
    def program(fw):
        def f(tree, y):
            return (fw.np.tanh(tree["w"] @ y), tree["b"] ** 3 * y), tree["b"]

        return getattr(fw.top, name)(f, (0, 1), has_aux=True)({"w": X, "b": X[0, 0]}, X[1]), getattr(fw.top, name)(
            fw.np.sin
        )(X[0])

    agree(program)


def test_vmap_takes_prefixes_keywords_and_unmapped_objects():
    def program(fw):
        def f(tree, activation, *, shift):
            return {"sum": activation(tree["a"] + tree["b"][0]) + shift, "fixed": tree["b"][1] * 2}

        mapped = fw.top.vmap(f, ({"a": 1, "b": [-1, None]}, None), {"sum": 1, "fixed": None})
        return mapped({"b": [X, X], "a": X}, fw.np.sin, shift=X[0]), fw.top.vmap(lambda: 1.0, axis_size=2)()

    agree(program)


def test_custom_derivatives():
    def program(fw):
        @functools.partial(fw.top.custom_jvp, nondiff_argnums=(0,))
        def apply(g, x, scale=3.0):
            return g(x) * scale

        @apply.defjvp
        def _(g, primals, tangents):
            return apply(g, *primals), 7 * primals[0] * tangents[0] + tangents[1]

        @fw.top.custom_vjp
        def clipped(limit, tree):
            return tree["x"].ravel()

        clipped.defvjp(
            lambda limit, tree: (clipped(limit, tree), (limit, tree["x"].shape)),
            lambda saved, g: (None, {"x": fw.np.clip(g, -saved[0], saved[0]).reshape(2, 3), "unused": None}),
        )
        product = fw.top.custom_jvp(lambda x, y: x * y)
        product.defjvps(lambda t, result, x, y: 5 * t * result, None)

        def f(x):
            return (clipped(0.5, {"x": x, "unused": x}) ** 2).sum() + apply(fw.np.sin, x=x).sum() + product(x, x).sum()

        return fw.top.jit(fw.top.vmap(fw.top.grad(f)))(np.stack([X, -X])), fw.top.hessian(
            lambda x: apply(fw.np.cos, x)
        )(1.0)

    agree(program)


def test_a_pullback_is_a_tree():
    def program(fw):
        f = fw.top.custom_vjp(fw.np.sin)
        f.defvjp(lambda x: fw.top.vjp(fw.np.tanh, x), lambda pullback, g: pullback(g))
        return fw.top.grad(f)(0.5), fw.top.jit(lambda x: fw.top.vjp(fw.np.exp, x)[1])(X)(X)

    agree(program)


def test_eval_shape():
    result = ramie.eval_shape(lambda x, *, y: {"z": x @ y}, ramie.ShapeDtypeStruct((9, 2), rnp.bfloat16), y=X)
    assert result == {"z": ramie.ShapeDtypeStruct((9, 3), rnp.float32)}


def test_static_arguments_are_found_by_position_or_name_and_compared_whole():
    seen = []

    @ramie.jit(static_argnames="mode")
    def f(x, mode):
        seen.append(mode)
        return x

    for mode in [1, 1.0, True, -1, -2, 0.0, -0.0, (1,), (1.0,), "a"] * 2:
        f(1.0, mode)
    f(2.0, mode="a")
    assert repr(seen) == "[1, 1.0, True, -1, -2, 0.0, -0.0, (1,), (1.0,), 'a', 'a']"
    with pytest.raises(ValueError, match="must be hashable"):
        f(1.0, [1])
    with pytest.raises(ValueError, match=r"static_argnames has \['mod'\]"):
        ramie.jit(lambda x: x, static_argnames="mod")


def test_jit_works_on_methods_and_keeps_the_name():
    class Scale:
        factor = 3

        @functools.partial(ramie.jit, static_argnums=0)
        def apply(self, x):
            """Scales."""
            return x * self.factor

    assert Scale().apply(2) == 6
    assert (Scale.apply.__name__, Scale.apply.__doc__) == ("apply", "Scales.")


def test_a_donated_array_is_reused_and_names_the_call_that_took_it():
    step = ramie.jit(lambda state, x: {"w": state["w"] + x}, donate_argnums=0)
    state = {"w": rnp.ones(1000)}
    with ramie.profile() as profile:
        result = step(state, x=1.0)
    assert profile.peak_bytes["device"] < 4000
    assert result["w"][0] == 2
    with pytest.raises(ValueError, match=r"donated at test_transforms.py:\d+"):
        state["w"] + 1


def test_the_programs_can_be_printed():
    lowered = ramie.jit(lambda x: rnp.exp(x).sum()).lower(ramie.ShapeDtypeStruct((8,), "float32"))
    assert "f32[8] = exp %0" in lowered.as_text()
    assert "reduce i0 < 8" in lowered.compile().as_text()
    assert "sin" in str(ramie.make_jaxpr(rnp.sin)(1.0))


def test_debug_print_formats_in_python_when_the_program_runs(capsys):
    f = ramie.jit(lambda x: ramie.debug.print("{} {loss:.2f} {}", "text {}", {"x": x}, loss=x.sum()))
    f(rnp.ones(2))
    f(rnp.zeros(2))
    assert capsys.readouterr().out.splitlines() == [
        "text {} 2.00 {'x': array([1., 1.], dtype=float32)}",
        "text {} 0.00 {'x': array([0., 0.], dtype=float32)}",
    ]


def test_trees_behave_as_in_jax():
    def program(fw):
        util, tree = fw.top.tree_util, fw.top.tree

        @util.register_dataclass
        @dataclasses.dataclass
        class Layer:
            weight: object
            name: str = dataclasses.field(metadata={"static": True})

        @util.register_pytree_node_class
        class Box:
            def __init__(self, held):
                self.held = held

            def tree_flatten(self):
                return (self.held,), None

            @classmethod
            def tree_unflatten(cls, _, children):
                return cls(*children)

        value = {"z": [Point(1, None), (2,)], "a": Layer(3, "first"), "m": collections.OrderedDict(b=4, a=5)}
        doubled = fw.top.jit(lambda t: tree.map(lambda x: x * 2, t))((value, Box(6), util.Partial(max, 7)))
        return (
            tree.leaves(doubled),
            (doubled[0]["a"].name, type(doubled[0]["m"]).__name__, doubled[1].held, doubled[2](0)),
            tree.leaves(tree.map_with_path(lambda path, _: util.keystr(path), value)),
            tree.map(lambda x, y: [x, y], [1, None], [(2, 3), 4], is_leaf=lambda x: x is None),
            tree.transpose(tree.structure([0, 0]), None, [{"a": 1, "b": 2}, {"a": 3, "b": 4}]),
            (tree.reduce(max, value), tree.all(value), tree.structure(value).num_leaves),
        )

    agree(program)


@pytest.mark.parametrize("wrap", [np.float32, np.float16, lambda zero: Point(zero, 1)])
def test_the_two_zeros_are_different_static_values(wrap):
    sign = ramie.jit(lambda held: np.copysign(1.0, ramie.tree.leaves(held)[0]), static_argnums=0)
    assert [sign(wrap(0.0)), sign(wrap(-0.0))] == [1, -1]


def test_psum_of_a_number_is_a_size_under_vmap():
    assert ramie.vmap(lambda x: rnp.zeros(int(ramie.lax.psum(1, "i"))), axis_name="i")(X).shape == (2, 2)


@pytest.mark.parametrize(
    ("mistake", "words"),
    [
        (lambda: ramie.vmap(rnp.sin, in_axes=2**32)(X), "4294967296"),
        (lambda: ramie.nn.gelu(X, "none"), "True or False"),
        (lambda: ramie.local_devices("cpu"), "backend="),
    ],
)
def test_an_argument_is_not_taken_for_another(mistake, words):
    with pytest.raises(ramie.errors.Error, match=words):
        mistake()


@pytest.mark.parametrize(("base", "value"), [(tuple, (1,)), (float, 1.0)])
def test_a_static_subclass_is_compared_by_its_own_equality(base, value):
    class Scaled(base):
        __hash__ = base.__hash__

        def __eq__(self, other):
            return self.scale == other.scale

    scaled = ramie.jit(lambda how, x: how.scale * x, static_argnums=0)
    for scale in (2.0, 3.0):
        how = Scaled(value)
        how.scale = scale
        assert scaled(how, 1.0) == scale
