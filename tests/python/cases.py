"""A use of every exported function, as text that runs on either framework.

In it, `f` is the function. x, y and z are floats of shape (3, 4), p lies in (0.1, 0.9), t has shape (2, 3, 4), v is a
vector of 4, i and j are integers of shape (3, 4) in [-3, 6), b is bool, and k is a key.
"""

UNARY = """abs absolute negative positive sign floor ceil trunc rint fabs square reciprocal sqrt cbrt exp exp2 expm1
    log log2 log10 log1p sin cos tan asin acos atan arcsin arccos arctan sinh cosh tanh asinh acosh atanh arcsinh
    arccosh arctanh isnan isinf isfinite isposinf isneginf signbit logical_not deg2rad rad2deg radians degrees sinc
    i0 real imag conj conjugate round around nan_to_num"""
BINARY = """add subtract multiply divide true_divide floor_divide remainder mod fmod pow power float_power maximum
    minimum atan2 arctan2 hypot logaddexp copysign heaviside equal not_equal less less_equal greater greater_equal
    logical_and logical_or logical_xor isclose divmod"""

# These also meet NaN, infinities, signed zeros, empty arrays and other dtypes.
ELEMENTWISE = {
    "np": dict.fromkeys(UNARY.split(), 1) | dict.fromkeys(BINARY.split(), 2),
    "lax": dict.fromkeys(
        [
            "abs",
            "neg",
            "sign",
            "floor",
            "ceil",
            "square",
            "reciprocal",
            "sqrt",
            "rsqrt",
            "cbrt",
            "exp",
            "exp2",
            "expm1",
            "log",
            "log1p",
            "logistic",
            "sin",
            "cos",
            "tan",
            "asin",
            "acos",
            "atan",
            "sinh",
            "cosh",
            "tanh",
            "asinh",
            "acosh",
            "atanh",
            "erf",
            "erfc",
            "erf_inv",
            "lgamma",
            "is_finite",
        ],
        1,
    )
    | dict.fromkeys(
        ["add", "sub", "mul", "div", "rem", "pow", "max", "min", "atan2", "eq", "ne", "lt", "le", "gt", "ge"], 2
    ),
    "nn": dict.fromkeys(
        [
            "relu",
            "relu6",
            "leaky_relu",
            "elu",
            "celu",
            "selu",
            "gelu",
            "sigmoid",
            "log_sigmoid",
            "silu",
            "swish",
            "softplus",
            "soft_sign",
            "mish",
            "tanh",
            "hard_tanh",
            "hard_sigmoid",
            "hard_silu",
            "hard_swish",
        ],
        1,
    ),
    "special": dict.fromkeys(["erf", "erfc", "erfinv", "expit", "gammaln", "logit", "ndtr", "entr", "i0"], 1),
}

REDUCE = "f(t), f(t, -1), f(t, (0, 2), keepdims=True), f(i, 0)"
BITS = "f(i, j + 3), f(i.astype('uint8'), 2)"
LAX_BITS = "f(i, j + 3), f(i, j * 11)"
LIKE = "f(x), f(i, 'float16'), f(b, shape=(2, 0))"
JOIN = "f([x, y]), f((v, v)), f([t, t])"

CASES = {
    "np": {
        "all any count_nonzero ptp nansum nanmean nanmax nanmin median": REDUCE,
        "sum prod": REDUCE
        + ", f(b), f(x[:0], 0), f(x, 1, where=b, initial=2), f(i, dtype='int8'), f(x.astype('bfloat16'))",
        "max min amax amin": REDUCE + ", f(x, 1, where=b, initial=0.1), f(x[:0], 0, initial=3)",
        "mean": REDUCE + ", f(b), f(x, 0, where=b | (i > 0)), f(x.astype('float16'), 1)",
        "var std": REDUCE + ", f(x, 1, ddof=1), f(x, correction=2), f(x, where=b)",
        "mean var sum": "[f(a) * x.astype('bfloat16') for a in (b, np.full(3, 1.0))]",
        "dot": "f(np.array([1.001, -1]), np.full(2, 1000.0), preferred_element_type='bfloat16')",
        "average": "f(x), f(x, 0, p), f(t, 1, p[:, 0], keepdims=True)",
        "argmax argmin": "f(x), f(i, -1), f(t, 1, keepdims=True), f(b, 0)",
        "quantile": "f(x, 0.3), f(t, np.array([0, 0.45, 1]), (0, 2), keepdims=True)",
        "percentile": "f(x, 30, axis=-1)",
        "cumsum cumprod": "f(x), f(t, -2), f(i, 1), f(b, 0), f(x[:0], 0)",
        "cumulative_sum": "f(v), f(t, axis=-2, include_initial=True), f(i.astype('int8'), axis=1)",
        "cumulative_prod": "f(v), f(t, axis=-2, include_initial=True), f(i, axis=1)",
        "diff": "f(x), f(t, 2, 1), f(b), f(x, prepend=0, append=y)",
        "bincount": "f(i.ravel(), length=4), f(j.ravel(), x.ravel(), length=7)",
        "sort argsort": "f(x), f(i, 0), f(t, None), f(i, descending=True), f(x[:0])",
        "searchsorted": "f(np.sort(v), x), f(np.sort(i.ravel()), j, side='right'), f(v, y, sorter=np.argsort(v))",
        "digitize": "f(x, np.sort(v)), f(i, np.array([4, 2, 0]), right=True)",
        "isin": "f(i, j[0]), f(i, j[1], invert=True)",
        "take": "f(x, i), f(t, j, -1), f(x, i, 0, mode='clip'), f(x, i, 1, mode='wrap'), f(i, j * 9), "
        "f(x, i, 0, fill_value=2.0)",
        "take_along_axis": "f(x, i, 1), f(t, j[None], 1, mode='clip'), f(v, i[0], None)",
        "unravel_index": "f(i * 3, (2, 5))",
        "where": "f(b, x, y), f(i, 1.5, v), f(b, 1, 0)",
        "select": "f([b, i > 1], [x, y], 2.0)",
        "clip": "f(x, -0.5, v), f(i, max=2), f(x, min=y)",
        "round": "f(x * 10, 1), f(i, 2)",
        "nextafter": "f(i / 3, j / 2)",
        "allclose array_equal": "f(x, x), f(x, y), f(i, i + 0)",
        "polyval": "f(v, x)",
        "bitwise_and bitwise_or bitwise_xor": BITS + ", f(b, i > 0)",
        "left_shift right_shift bitwise_left_shift bitwise_right_shift": BITS,
        "invert bitwise_not bitwise_invert": "f(i), f(b)",
        "floor_divide remainder fmod divide": "f(i, np.where(j == 0, 7, j))",
        "power": "f(x, 3), f(p, -2), f(2, x), f(i, j + 3), f(p, i), f(b, 2)",
        "reshape": "f(t, -1), f(t, (4, -1, 2)), f(x, (2, 6), order='F'), f(x[:0], (0, 7))",
        "ravel": "f(t), f(x, 'F'), f(x[:0])",
        "transpose": "f(t), f(t, (1, -1, 0))",
        "permute_dims": "f(t, (2, 0, 1))",
        "matrix_transpose flipud fliplr copy": "f(t), f(x[:0])",
        "swapaxes": "f(t, 0, -1)",
        "moveaxis": "f(t, 0, -1), f(t, (0, 1), (2, 0))",
        "expand_dims": "f(x, -1), f(x, (0, 3))",
        "squeeze": "f(x[:1, :1]), f(t[:1, :1], 1)",
        "atleast_1d atleast_2d atleast_3d": "f(v[0]), f(v), f(x, t)",
        "broadcast_to": "f(v, (2, 3, 4)), f(v[0], 0)",
        "broadcast_arrays": "tuple(f(v, x[:, :1], 2))",
        "diagonal trace": "f(x), f(t, 1, 1, 2), f(i, -1), f(x, 9)",
        "diag": "f(x), f(x, -1), f(v), f(v, 2), f(i[0], -1)",
        "tril triu": "f(t), f(i, -1), f(b, 1)",
        "flip": "f(t), f(t, (0, -1))",
        "roll": "f(x, 5), f(t, (1, -2), (0, 2)), f(x, i[0, 0], 1), f(x, (i[0, 0], 1), (0, 1))",
        "concatenate": JOIN + ", f([x, i], -1), f([x, v], None), f(t), f([x[:0], y])",
        "concat": "f([x, y], axis=1)",
        "stack": JOIN + ", f([x, i], -1), f([1, 2.5])",
        "hstack vstack dstack column_stack": JOIN,
        "append": "f(x, v), f(x, y, 0)",
        "unstack": "f(t, axis=-2)",
        "split": "f(x, 2, -1), f(t, [1, 1, 3], 1)",
        "array_split": "f(x, 3, 1), f(v, [1])",
        "tile": "f(v, 2), f(x, (2, 1, 3))",
        "repeat": "f(x, 2), f(x, 3, -1), f(x, onp.array([2, 0, 1]), 0)",
        "pad": "f(x, 1), f(t, ((0, 1), (2, 0), (1, 1)), constant_values=3), f(x, (1, 2), constant_values=((4, 5), "
        "(6, 7))), "
        "[f(x, ((5, 1), (0, 7)), mode) for mode in ('edge', 'reflect', 'symmetric', 'wrap')]",
        "matmul": "f(t, x.T), f(v, t.mT), f(x, v), f(v, v), f(t[:, None], t.mT), f(i, j.T), f(b, b.T), "
        "f(x[:, :0], y.T[:0])",
        "dot inner": "f(x, v), f(t, t.mT if f is np.dot else t), f(x, 2.0)",
        "vdot outer kron": "f(x, y), f(v, i[0])",
        "vecdot": "f(t, v), f(x, y, axis=0)",
        "tensordot": "f(t, x), f(x, y, 0), f(t, x, ([1], [0])), f(v, x.T, 1)",
        "einsum": "f('bij,kj->bik', t, x), f('...j,j', t, v), f('ii->i', x[:, :3]), f('ij,ij,j->', x, y, v), "
        "f(x, [0, 1], y, [2, 1], [2, 0]), "
        "f('ij,ij->ij', x[:1], y), f('ij,kj', x.astype('bfloat16'), y.astype('bfloat16'), "
        "preferred_element_type='float32')",
        "cross": "f(x[:, :3], v[:3]), f(x, y, axis=0)",
        "convolve": "f(x.ravel(), v), f(v, x.ravel(), 'same'), f(v, v[:2], 'valid')",
        "linalg.norm": "f(x, 2), f(t, 'nuc', (2, 0), True), f(x, -2), "
        "f(t), f(v, 1), f(x, axis=-1, keepdims=True), f(x, 'fro'), f(x, np.inf), f(t, -1, (2, 0)), "
        "f(v, 3), f(v, 0), f(i)",
        "interp": "f(x, np.sort(v), y[0]), f(x, np.sort(v), y[0], 7, 'extrapolate'), f(i, v, y[0], period=2.5), "
        "f(x, v[:1], v[:1]), f(i, np.array([0, 1, 1, 3]), v)",
        "linalg.vector_norm": "f(t), f(t, axis=(0, 2), ord=-np.inf)",
        "array asarray": "f(x), f([v, v * 2]), f([[1, 2.5]]), f([v[0], 1]), f([True, 2]), f([]), f(3), "
        "f(i, 'float16'), f(onp.arange(3)), "
        "f([onp.float16(1), 2.0]), f(range(3))",
        "astype": "f(x * 3, 'int8'), f(i, float), f(x, bool)",
        "zeros ones empty": "f(3), f((2, 0), int), f((), 'bfloat16')",
        "zeros_like ones_like empty_like": LIKE,
        "full": "f((2, 4), v), f(2, 7), f((), 1.5, 'int16')",
        "full_like": "f(x, v[0]), f(i, 2.7)",
        "arange": "f(5), f(2, -3, -2), f(0.5, 2), f(0, 1, 0.3), f(3, dtype='float16'), f(4, 2)",
        "linspace": "f(0, 1), f(v, 2.0, 5, axis=1), f(0, 1, 4, endpoint=False, retstep=True), f(1, 2, 1), "
        "f(0, 7, 3, dtype=int), f(0, 1, 0)",
        "logspace": "f(0, 2, 3), f(v, 1.0, 3, base=2)",
        "eye tri": "f(3), f(2, 4, 1, int), f(3, k=-1)",
        "identity": "f(2)",
        "meshgrid": "(*f(v, x[:, 0]), *f(v, v[:2], i[0], indexing='ij'), *f(v, v, sparse=True))",
        "indices": "f((2, 3))",
        "tril_indices triu_indices": "f(3), f(2, 1, 4)",
        "bool bool_ int8 int16 int32 uint8 uint16 uint32 float16 bfloat16 float32": "f(3), f(i + 3), f([1, 0])",
    },
    "lax": {
        "digamma": "f(p * 9), f(p - 2)",
        "polygamma": "f(2.0, p)",
        "nextafter": "f(i / 3, j / 2)",
        "div rem": "f(i, j)",
        "integer_pow": "f(x, 3), f(p, -2), f(i, 0)",
        "bitwise_and bitwise_or bitwise_xor shift_left shift_right_logical shift_right_arithmetic": LAX_BITS,
        "bitwise_not": "f(i), f(b)",
        "clamp": "f(-0.5, x, p)",
        "select": "f(b, x, y)",
        "stop_gradient": "f({'a': x})['a'] * x",
        "convert_element_type": "f(x, 'bfloat16'), f(x * 99, 'int8')",
        "bitcast_convert_type": "f(i, 'uint32'), f(i.astype('float32'), 'int32')",
        "iota": "f('float32', 3)",
        "broadcast": "f(v, (2, 3))",
        "broadcast_in_dim": "f(x, (3, 2, 4), (0, 2)), f(v[:1], (2, 5), (1,))",
        "reshape": "f(t, (6, 4))",
        "transpose": "f(t, (2, 0, 1))",
        "rev": "f(t, (0, 2))",
        "concatenate": "f([x, y], 1)",
        "pad": "f(x, v[0], [(1, -1, 0), (-1, 2, 2)])",
        "slice": "f(t, (0, 1, 0), (2, 3, 4), (1, 1, 3))",
        "dynamic_slice": "f(x, (i[0, 0], j[0, 0]), (2, 2)), f(t, i[0, :3], (2, 1, 4))",
        "dynamic_update_slice": "f(x, y[:2, :3], (i[0, 0], j[0, 0]))",
        "dynamic_slice_in_dim": "f(t, i[0, 1], 2, -1)",
        "dynamic_index_in_dim": "f(t, i[0, 1], 1), f(x, j[0, 0], keepdims=False)",
        "dynamic_update_slice_in_dim": "f(x, y[:, :2], i[1, 1], 1)",
        "dynamic_update_index_in_dim": "f(x, v, i[1, 1], 0)",
        "dot_general": "f(t, t, (((2,), (2,)), ((0,), (0,)))), f(x, y, (((), ()), ((1,), (1,))), "
        "precision=lax.Precision.HIGHEST)",
        "cumsum cumprod cummax cummin": "f(t, 2), f(x, reverse=True)",
        "top_k": "tuple(f(t, 2)), tuple(f(i, 3))",
        "conv": "f(t[None], t[:, None, :2, :2].repeat(2, 1), (1, 2), 'SAME')",
        "conv_general_dilated": "f(t[None], x.reshape(1, 2, 2, 3).repeat(2, -1), (1, 1), 'SAME', None, (1, 2), "
        "('NHWC', 'HWIO', 'NHWC'), 2), "
        "f(t, y.reshape(2, 3, 2), (2,), [(2, -1)], (2,)), "
        "f(t[None], t[None, :, :, :2], (1, 1), 'VALID', None, None, ('NCHW', 'OIWH', 'WNCH'))",
        "reduce_window": "f(t, -onp.inf, lax.max, (1, 2, 2), (1, 2, 1), 'SAME'), f(x, 0.0, lax.add, (2, 3), (1, 1), "
        "'VALID'), "
        "f(v, onp.inf, lax.min, (2,), (2,), [(1, 0)])",
        "cond": "f(b[0, 0], lambda a, c: {'r': a * c}, lambda a, c: {'r': np.sin(a) + z}, x, y), "
        "f(i[0, 0], lambda: x, lambda: y)",
        "switch": "f(i[0, 0], [np.sin, np.cos, lambda a: a * y], x)",
        "scan": "f(lambda c, a: (np.tanh(c * a[0] + v), (c, a[1])), v, (x, i), reverse=True), "
        "f(lambda c, _: (c * v[0], c), 1, None, 3)",
        "map": "f(lambda a: a * v, x), f(lambda a: (a[0] * v, a[1]), (x, i), batch_size=2), f(np.sin, v, batch_size=2)",
        "associative_scan": "f(lambda a, c: (a[0] * c[0], c[0] * a[1] + c[1]), (x, y), axis=1), "
        "f(np.add, t.ravel()[:13], reverse=True), f(np.matmul, t[..., :3]), f(np.add, x[:0])",
        "fori_loop": "f(0, 3, lambda n, a: a.at[n].add(a[n - 1] * v), x), f(0, i[0, 0], lambda n, a: a + n, 0)",
        "while_loop": "f(lambda c: c[0] < j[0, 0], lambda c: (c[0] + 1, c[1] * 2), (i[0, 0], i))",
    },
    "nn": {
        "softmax log_softmax standardize": "f(x), f(t, (0, 1)), f(x, 0, where=b | (np.arange(3) < 2)[:, None])",
        "logsumexp": "f(x, 1)",
        "gelu": "f(x, approximate=False)",
        "leaky_relu elu celu": "f(x, 0.3)",
        "glu": "f(x), f(t, 0)",
        "one_hot": "f(i, 4), f(j, 3, axis=0, dtype='int8')",
    },
    "special": {
        "logsumexp": "f(t), f(t, (0, 2), keepdims=True), f(x, 1, b=p), "
        "f(x, 0, where=b | (np.arange(3) < 1)[:, None]), f(i)",
        "softmax log_softmax": "f(x), f(x, axis=0)",
        "digamma": "f(p * 9)",
        "polygamma": "f(1, p), f(3, p + 2)",
        "betaln": "f(p, p.T.reshape(3, 4) * 9)",
        "xlogy xlog1py": "f(x, p), f(i * 0, i * 0)",
    },
    "random": {
        "key PRNGKey": "f(0), f(-1), f(i[0, 0]), f(2**32 + 5)",
        "key_data wrap_key_data": "f(k)",
        "split": "f(k), f(k, 5), f(k, (2, 3))",
        "fold_in": "f(k, 4), f(k, i[0, 0] + 3)",
        "bits": "f(k), f(k, (2, 3), 'uint8'), f(k, (5,), 'uint16')",
        "uniform": "f(k), f(k, (3, 4), minval=x, maxval=3), f(k, (9,), 'bfloat16'), f(k, (9,), 'float16'), f(k, (0,))",
        "normal gumbel": "f(k), f(k, (7, 3))",
        "truncated_normal": "f(k, -1, p), f(k, -2.0, 2.0, (5,))",
        "bernoulli": "f(k), f(k, p), f(k, 0.3, (9,))",
        "randint": "f(k, (3, 4), i, 7), f(k, (9,), -5, 2**16 - 5), f(k, (9,), 0, 256, 'uint8'), f(k, (2,), 3, 3), "
        "f(k, (9,), -99, 99, 'int16')",
        "categorical": "f(k, x), f(k, x, 0), f(k, v, shape=(2, 5))",
        "choice": "f(k, 9), f(k, x, (2, 3), axis=1), f(k, v, (3,), False), f(k, 4, (9,), p=p[0]), "
        "f(k, v, (2,), False, p[1]), f(k, 3, (0,))",
        "exponential": "f(k), f(k, (7, 3))",
        "gamma loggamma": "f(k, p * 3), f(k, 20 + v, (2, 4))",
        "beta": "f(k, p * 3, 2.0), f(k, 0.5, p[0], (2, 4))",
        "poisson": "f(k, p * 9), f(k, 30.0, (9,)), f(k, np.array([0, -1, 2]))",
        "multivariate_normal": "f(k, v, x.T @ x + np.eye(4)), f(k, y[:, :3], x @ x.T + np.eye(3), (2, 3))",
        "permutation": "f(k, 9), f(k, x), f(k, t, -1)",
    },
}

# These give no arrays, or take what cannot be traced.
UNTRACED = {
    "np": {
        "shape ndim size": "f(t), f(2.0)",
        "broadcast_shapes": "f((2, 1), (3,), ())",
        "result_type": "f(i, 2.0), f('int8', 'uint8'), f(x.astype('bfloat16'), 1.5), f(int, 'int8'), f(True)",
        "promote_types": "f('float16', 'bfloat16'), f(np.int32, np.float16), f(bool, 'uint8')",
        "can_cast": "f('int8', 'int16'), f('float32', 'int32')",
        "issubdtype": "f(np.bfloat16, np.floating), f(i.dtype, np.integer), f(x.dtype, np.integer)",
        "isdtype": "f(np.bfloat16, 'real floating'), f(i.dtype, ('bool', 'integral')), f(x.dtype, np.int8)",
        "finfo": "float(f(np.bfloat16).eps), float(f(x.dtype).max)",
        "iinfo": "f('int8').min, f(i.dtype).max",
        "from_dlpack": "f(onp.arange(3.0)), f(onp.arange(6, dtype='int8').reshape(2, 3)), f(x)",
        "int64 uint64 float64": "f.dtype",
    },
    "lax": {"conv_dimension_numbers": "tuple(f((1,) * 4, (1,) * 4, ('NHWC', 'HWIO', 'NCWH')))"},
}
