"""The Python side of checkpoints and placement. Their semantics are tested in tests/transforms."""

import functools

import numpy as np
import pytest

import ramie
import ramie.numpy as rnp
from oracle import agree
from ramie import checkpoint_policies as policies
from ramie.errors import Error


def tagged(x):
    for name in "abc":
        x = ramie.checkpoint_name(rnp.sin(x), name)
    return x.sum()


def kept(policy):
    residuals = ramie.saved_residuals(ramie.checkpoint(tagged, policy), ramie.ShapeDtypeStruct((4,), "float32"))
    return [(r.name or r.source.split()[0], r.place) for r in residuals if not r.source.startswith("argument")]


def test_checkpoint_takes_jaxs_arguments():
    def program(fw):
        @functools.partial(fw.top.checkpoint, static_argnums=1, policy=fw.top.checkpoint_policies.dots_saveable)
        def layer(params, squash, *, scale):
            h = params["w"] @ params["w"] * scale
            return {"out": fw.np.tanh(h) if squash else h}

        def loss(w):
            return layer({"w": w}, True, scale=0.5)["out"].sum() + fw.top.remat(fw.np.sin)(w).sum()

        w = fw.np.arange(4.0).reshape(2, 2) / 4
        return fw.top.value_and_grad(loss)(w), fw.top.jit(fw.top.hessian(loss))(w)

    agree(program)


def test_policies_choose_the_residuals():
    assert kept(None) == kept(policies.nothing_saveable) == []
    assert kept(policies.save_only_these_names("a", "c")) == [("a", "device")]
    offload = policies.save_and_offload_only_these_names(
        names_which_can_be_saved=["a"],
        names_which_can_be_offloaded=["b"],
        offload_src="device",
        offload_dst="pinned_host",
    )
    assert kept(offload) == [("a", "device"), ("b", "host")]
    assert kept(lambda primitive, *_, **__: primitive.name == "cos") == [("cos", "device")] * 3

    def own(primitive, x, name=None):
        return policies.Verdict.offload if name == "b" and x.shape == (4,) else False

    assert kept(policies.save_from_both_policies(own, policies.dots_saveable)) == [("b", "host")]


def test_a_residual_has_its_type_and_line():
    (residual,) = ramie.saved_residuals(lambda x: rnp.exp(x), np.ones((2, 3), np.float32))
    assert (residual.shape, residual.dtype, residual.bytes) == ((2, 3), np.float32, 24)
    assert residual.source.startswith("exp at test_remat.py:")


def test_a_name_that_matches_nothing_gets_a_warning():
    with pytest.warns(UserWarning, match='the policy names "d"'):
        ramie.checkpoint(tagged, policies.save_only_these_names("d"))(1.0)


@pytest.mark.parametrize(
    ("mistake", "message"),
    [
        (lambda: ramie.compute_on("gpu"), "there is no place called"),
        (lambda: ramie.compute_on(rnp.sin), "and then the function"),
        (lambda: ramie.checkpoint(rnp.sin, "dots"), "a policy is one of"),
        (lambda: kept(lambda *_, **__: None), "must give a bool or a Verdict"),
        (lambda: ramie.checkpoint(rnp.sin, static_argnums=1)(1.0), "static_argnums"),
        (lambda: policies.save_only_these_names(["a"]), "each a string"),
        (lambda: policies.offload_dot_with_no_batch_dims("host", "device"), "offloaded from 'device' to 'host'"),
        (lambda: policies.budget(-1), "a number of bytes"),
        (lambda: ramie.device_put(1.0, "disk"), "no kind of memory"),
        (lambda: ramie.device_put(np.ones(2), "host") + rnp.ones(2), "in host memory and .* in device memory"),
    ],
)
def test_mistakes_are_named(mistake, message):
    with pytest.raises(Error, match=message):
        mistake()


def test_a_host_region_is_a_decorator_and_its_results_can_stay():
    @ramie.compute_on("host", out_memory_kind="host")
    def g(x, *, by):
        return {"y": rnp.sin(x) * by}

    x = ramie.device_put(np.arange(4, dtype=np.float32), ramie.devices()[0], memory_kind="host")
    with ramie.profile() as profile:
        gradient = ramie.jit(ramie.grad(ramie.checkpoint(lambda a: g(a, by=2.0)["y"].sum())))(x)
    assert (gradient.memory_kind, gradient.device) == ("host", ramie.devices()[0])
    np.testing.assert_allclose(gradient, 2 * np.cos(np.arange(4)), rtol=1e-6)
    assert {launch.place for launch in profile.launches if "cos" in launch.ops} == {"host"}


def test_the_memory_report_shows_that_a_budget_is_met():
    def loss(h):
        return ramie.lax.scan(lambda c, _: (rnp.sin(c), None), h, length=10_000)[0].sum()

    def working_bytes(f):
        stage = ramie.jit(ramie.grad(f)).lower(ramie.ShapeDtypeStruct((100,), "float32"))
        return stage.compile().memory_analysis().working_bytes["device"]

    assert working_bytes(loss) >= 4_000_000
    assert working_bytes(ramie.checkpoint(loss, policies.budget(2e5))) <= 200_000
