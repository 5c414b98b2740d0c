"""Kernel density estimates."""

from typing import Any

from ramie import _core, random
from ramie import numpy as rnp
from ramie._arguments import choose
from ramie._core import Array
from ramie.numpy._elementwise import as_float
from ramie.tree_util import register_pytree_node_class
from ramie.typing import ArrayLike


@register_pytree_node_class
class gaussian_kde:
    """A mean of normal densities around the columns of a dataset. It is a tree, so it passes through transforms.

    `bw_method` is "scott", "silverman", a factor for the data's deviations, or a function of this that gives one.
    """

    def __init__(self, dataset: ArrayLike, bw_method: Any = None, weights: ArrayLike | None = None) -> None:
        self.dataset = as_float(rnp.atleast_2d(dataset))
        given = rnp.ones(self.n, self.dataset.dtype) if weights is None else as_float(weights)
        if self.dataset.size < 2 or self.dataset.dtype.kind == "c" or given.shape != (self.n,):
            raise _core.Error("gaussian_kde needs several real points, and one weight for each")
        self.weights = given / given.sum()
        if bw_method is None or isinstance(bw_method, str):
            count = self.neff * choose("bw_method", bw_method or "scott", {"scott": 1, "silverman": (self.d + 2) / 4})
            bw_method = count ** (-1 / (self.d + 4))
        factor = bw_method(self) if callable(bw_method) else bw_method
        self.covariance: Array = _core.cov(self.dataset, 1, None, self.weights) * factor**2

    def tree_flatten(self) -> tuple[tuple[Array, ...], None]:
        return (self.dataset, self.weights, self.covariance), None

    @classmethod
    def tree_unflatten(cls, _: None, leaves: Any) -> "gaussian_kde":
        kde = cls.__new__(cls)
        kde.dataset, kde.weights, kde.covariance = leaves
        return kde

    @property
    def d(self) -> int:
        return self.dataset.shape[0]

    @property
    def n(self) -> int:
        return self.dataset.shape[1]

    @property
    def neff(self) -> Array:
        return 1 / _core.sum(self.weights**2, None, False)

    @property
    def inv_cov(self) -> Array:
        return _core.inv(self.covariance)

    def _log_density(self, points: ArrayLike, covariance: Array) -> Array:
        x = rnp.atleast_2d(points)
        return _core.kernel_density_logpdf(
            x if x.shape == (1, self.d) else x.T, self.dataset.T, self.weights, covariance
        )

    def logpdf(self, x: ArrayLike) -> Array:
        """At the columns of `x`."""
        return self._log_density(x, self.covariance)

    def evaluate(self, points: ArrayLike) -> Array:
        """The density at the columns."""
        return _core.exp(self.logpdf(points))

    __call__ = pdf = evaluate

    def integrate_gaussian(self, mean: ArrayLike, cov: ArrayLike) -> Array:
        """The integral of the density times a normal one."""
        return _core.exp(self._log_density(rnp.reshape(mean, (self.d, 1)), self.covariance + cov))[0]

    def integrate_kde(self, other: "gaussian_kde") -> Array:
        """The integral of the product of the two."""
        return _core.exp(self._log_density(other.dataset, self.covariance + other.covariance)) @ other.weights

    def integrate_box_1d(self, low: ArrayLike, high: ArrayLike) -> Array:
        """The mass between the bounds, for one dimension."""
        centres, deviation = _core.squeeze(self.dataset, 0), _core.sqrt(self.covariance[0, 0])
        return (_core.ndtr((high - centres) / deviation) - _core.ndtr((low - centres) / deviation)) @ self.weights

    def resample(self, key: ArrayLike, shape: tuple[int, ...] = ()) -> Array:
        """Draws, with the axis of the dimensions first."""
        for_centres, for_noise = random.split(key)
        centres = self.dataset[:, random.choice(for_centres, self.n, shape, p=self.weights)]
        noise = random.multivariate_normal(
            for_noise, rnp.zeros(self.d, centres.dtype), self.covariance, shape, centres.dtype
        )
        return centres + _core.moveaxis(noise, -1, 0)
