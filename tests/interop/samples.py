"""The dtype names, test values for each dtype, and bitwise assertions."""

import functools

import ml_dtypes
import numpy as np

INTEGERS = [f"{sign}int{bits}" for sign in ("", "u") for bits in (4, 8, 16, 32, 64)]
ARITHMETIC_FLOATS = ["float16", "bfloat16", "float32", "float64"]
FLOATS = ARITHMETIC_FLOATS + [
    f"float8_{format}" for format in ("e5m2", "e4m3fn", "e4m3fnuz", "e4m3b11fnuz", "e5m2fnuz")
]
QUANTISED = ["qint8", "qint16", "qint32", "quint8", "quint16"]
NUMERIC = [*INTEGERS, *FLOATS, *QUANTISED, "bool", "complex64", "complex128"]


def to_numpy_dtype(name):
    return np.dtype([(name, name[1:])] if name in QUANTISED else name)


@functools.cache
def make_samples(name):
    """Returns every value of a dtype of up to 16 bits, or else edge cases and random bits."""
    dtype, rng = to_numpy_dtype(name), np.random.default_rng(0)
    if name == "bool":
        return np.array([False, True])
    if name in ("int4", "uint4"):
        return np.arange(16, dtype=np.uint8).view(dtype)
    if dtype.itemsize <= 2:
        return np.arange(256**dtype.itemsize, dtype=f"u{dtype.itemsize}").view(dtype)
    if dtype.kind == "c":
        real = make_samples(ml_dtypes.finfo(dtype).dtype.name)
        return np.stack([real, rng.permutation(real)], axis=1).view(dtype).ravel()

    bits = np.dtype(f"u{dtype.itemsize}")
    steps = np.array([-1, 0, 1]).astype(bits)
    if dtype.kind == "f":
        # The values and ties of narrower dtypes are a few bits, or a run of ones, times 2^n.
        fractions = np.append(np.arange(16, 32) / 16, [1 + 2.0**-8, 1 + 2.0**-11, 1 + 2.0**-24])
        fractions = np.append(fractions, 2 - 2.0 ** -np.arange(5, 26))
        with np.errstate(over="ignore"):
            edges = np.outer(fractions, 2.0 ** np.arange(-152, 130)).astype(dtype)
        edges = np.append(edges, np.array([0, np.inf, np.nan], dtype))
        edges = np.append(edges, -edges).view(bits)
    else:
        powers = bits.type(1) << np.arange(8 * dtype.itemsize, dtype=bits)
        edges = np.append(np.add.outer(powers, powers), np.subtract.outer(powers, powers))
    near_edges = np.add.outer(edges, steps).ravel()
    return np.append(near_edges, np.frombuffer(rng.bytes(20_000 * bits.itemsize), bits)).view(dtype)


def make_random_array(name, shape, rng=None):
    rng = rng or np.random.default_rng(1)
    if name == "string":
        choices = np.array([b"", b"a\0", b"\xff\0b", "é".encode() * 100], dtype=object)
    else:
        choices = make_samples(name)
    return choices[rng.integers(len(choices), size=shape), ...].copy()


def assert_identical(actual, expected):
    """Asserts equal dtypes, shapes and bits."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype == object:
        assert actual.tolist() == expected.tolist()
    else:
        np.testing.assert_array_equal(
            np.frombuffer(actual.tobytes(), np.uint8), np.frombuffer(expected.tobytes(), np.uint8)
        )


def assert_identical_except_nan(actual, expected):
    """Like `assert_identical`, but ignores the sign and payload of a NaN."""
    assert (actual.dtype, actual.shape) == (expected.dtype, expected.shape)
    if expected.dtype.name in FLOATS:
        actual = np.where(np.isnan(actual) & np.isnan(expected), expected, actual)
    assert_identical(actual, expected)
