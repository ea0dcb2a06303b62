"""The inputs of a row, and the comparison of its results."""

import math
from dataclasses import dataclass, replace
from functools import cache
from typing import Any, Literal

import numpy as np
from numpy.typing import NDArray
from wire import Message

type Array = NDArray[Any]

# In the order of bench_dtype, each with the NumPy type that holds its bits.
DTYPES: dict[str, np.dtype[Any]] = {
    "float32": np.dtype("float32"),
    "float64": np.dtype("float64"),
    "float16": np.dtype("float16"),
    "bfloat16": np.dtype("uint16"),
    "int64": np.dtype("int64"),
    "uint8": np.dtype("uint8"),
    "bool": np.dtype("bool"),
}
CODES = {name: code for code, name in enumerate(DTYPES)}
# Sums of mixed signs cancel, so errors are measured against the largest element. Other dtypes must be equal.
TOLERANCES = {"float32": 2e-5, "float64": 1e-12, "float16": 2**-9, "bfloat16": 2**-6}


@dataclass(frozen=True)
class Input:
    """Floats are normal, integers uniform below `scale`, and half of a mask is true."""

    shape: tuple[int, ...]
    dtype: str = "float32"
    scale: float = 1
    values: Literal["any", "positive", "distinct"] = "any"
    given_strides: tuple[int, ...] = ()

    @property
    def strides(self) -> tuple[int, ...]:
        return self.given_strides or tuple(math.prod(self.shape[i + 1 :]) for i in range(len(self.shape)))

    @property
    def bytes(self) -> int:
        return math.prod(self.shape) * DTYPES[self.dtype].itemsize

    def strided(self, *strides: int) -> "Input":
        return replace(self, given_strides=strides)

    def transposed(self) -> "Input":
        """The same shape, with the last two axes swapped in memory."""
        return self.strided(*self.strides[:-2], 1, self.shape[-2])


@cache
def noise() -> Array:
    """Longer inputs repeat it, which is quicker than drawing them. Its length is prime."""
    return np.random.default_rng(0).standard_normal(2_000_003, dtype=np.float32)


def elements(spec: Input, count: int, seed: int) -> Array:
    random = np.random.default_rng(seed)
    if spec.dtype == "bool":
        return random.random(count) < 0.5
    if spec.dtype not in TOLERANCES:
        return random.integers(int(spec.scale), size=count).astype(DTYPES[spec.dtype], copy=False)
    if spec.values == "distinct":
        return random.choice(np.unique(random.standard_normal(2 * count, dtype=np.float32)), count, False)
    values = np.resize(np.roll(noise(), 100_003 * seed) * np.float32(spec.scale), count)
    if spec.values == "positive":
        values = np.exp(values)
    if spec.dtype == "bfloat16":
        return (values.view(np.uint32) >> 16).astype(np.uint16)
    return values.astype(spec.dtype, copy=False)


def input_message(spec: Input, seed: int) -> Message:
    span = 1 + sum((size - 1) * stride for size, stride in zip(spec.shape, spec.strides, strict=True))
    numbers = [CODES[spec.dtype], len(spec.shape), *spec.shape, *spec.strides]
    return Message("input", "", numbers, elements(spec, span, seed).view(np.uint8).data)


def decode(message: Message) -> tuple[str, Array]:
    """The dtype and the elements, as numbers that NumPy computes quickly with."""
    dtype = list(DTYPES)[message.numbers[0]]
    values = np.frombuffer(message.payload, DTYPES[dtype])
    if dtype == "bfloat16":
        return dtype, (values.astype(np.uint32) << 16).view(np.float32)
    return dtype, values.astype(np.float32) if dtype == "float16" else values


def agree(ours: Message, theirs: Message, tolerance: float | None) -> bool:
    if ours.numbers[0] != theirs.numbers[0] or len(ours.payload) != len(theirs.payload):
        return False
    if ours.payload == theirs.payload:
        return True
    (dtype, found), (_, expected) = decode(ours), decode(theirs)
    if dtype not in TOLERANCES:
        return False
    error = found - expected
    largest = max(expected.max(), -expected.min())
    return bool(max(error.max(), -error.min()) <= (tolerance or TOLERANCES[dtype]) * largest)


def agree_in_distribution(ours: Message, theirs: Message) -> bool:
    """For a million draws from different generators."""
    deciles = [np.quantile(decode(result)[1], np.arange(1, 10) / 10) for result in (ours, theirs)]
    return bool(np.allclose(deciles[0], deciles[1], atol=0.02))
