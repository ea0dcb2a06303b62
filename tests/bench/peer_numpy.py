"""NumPy as a contestant. The time of the same call on one element is taken off, so Python's overhead is not
counted, and nor is NumPy's own. Its products are those of OpenBLAS or MKL, which take part from C."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import numpy as np
from arrays import CODES, DTYPES, Array
from serve import Peer, run_for

GENERATOR = np.random.Generator(np.random.SFC64(0))


def sigmoid(x: Array) -> Any:
    y = np.negative(x)
    np.exp(y, out=y)
    y += 1
    return np.reciprocal(y, out=y)


def softmax(axis: int, x: Array) -> Any:
    y = x - x.max(axis, keepdims=True)
    np.exp(y, out=y)
    y *= 1 / y.sum(axis, keepdims=True)
    return y


def max_with_indices(axis: int, x: Array) -> tuple[Array, Array]:
    indices = x.argmax(axis, keepdims=True)
    return np.take_along_axis(x, indices, axis), indices


def sort(x: Array) -> tuple[Array, Array]:
    indices = x.argsort()
    return x.take(indices), indices


def topk(k: int, x: Array) -> tuple[Array, Array]:
    indices = x.argpartition(-min(k, x.size))[-k:]
    values, order = sort(x.take(indices))
    return values[::-1], indices.take(order[::-1])


def index_add(x: Array, index: Array, source: Array) -> Array:
    y = x.copy()
    np.add.at(y, index, source)
    return y


def variants(op: str, argument: int) -> list[Callable[..., Any]]:
    """The ways to do an op, each a function of the inputs."""
    if op == "to":
        dtype = list(DTYPES.values())[argument]
        return [] if argument == CODES["bfloat16"] else [lambda x: x.astype(dtype)]
    table: dict[str, list[Callable[..., Any]]] = {
        "add": [np.add],
        "mul": [np.multiply],
        "div": [np.divide],
        "exp": [np.exp],
        "log": [np.log],
        "sin": [np.sin],
        "tanh": [np.tanh],
        "sigmoid": [sigmoid],
        "contiguous": [np.ascontiguousarray],
        "to_planes": [lambda x: x.transpose(0, 3, 1, 2).astype(np.float32, order="C")],
        "cat": [lambda *pieces: np.concatenate(pieces, argument)],
        "masked_select": [lambda x, mask: x[mask], lambda x, mask: x.compress(mask)],
        "sum": [lambda x: x.sum(argument)],
        "mean": [lambda x: x.mean(argument)],
        "max": [partial(max_with_indices, argument)],
        "argmax": [lambda x: x.argmax(argument)],
        "softmax": [partial(softmax, argument)],
        "sort": [sort],
        "topk": [partial(topk, argument)],
        "randn": [lambda: GENERATOR.standard_normal(argument, np.float32)],
        "gather": [lambda x, index: np.take_along_axis(x, index, argument)],
        "index_add": [index_add],
    }
    return table.get(op, [])


class NumPy(Peer):
    def __init__(self) -> None:
        found = np.show_config("dicts")["SIMD Extensions"]
        self.description = f"{np.__version__}, {[*found['baseline'], *found.get('found', [])][-1]} kernels"

    def prepare(
        self, op: str, inputs: list[Array], arguments: Sequence[int], threads: int, variant: int
    ) -> int:
        ways = variants(op, arguments[0])
        if ways and inputs:
            tiny = [np.full([1] * x.ndim, x.dtype != np.int64, x.dtype) for x in inputs]
            self.idle_call: Callable[[], object] = partial(ways[variant], *tiny)
        else:
            self.idle_call = lambda: None
        if ways:
            self.call = partial(ways[variant], *inputs)
        return len(ways)

    def results(self) -> list[Array]:
        found = self.call()
        return [np.asarray(result) for result in (found if isinstance(found, tuple) else [found])]

    def time(self, duration: int) -> tuple[int, int]:
        elapsed, calls = run_for(self.call, duration)
        # The least of three, since an interruption here would flatter NumPy without bound.
        overhead = min(idle / count for idle, count in (run_for(self.idle_call, 200_000) for _ in range(3)))
        return elapsed - int(overhead * calls), calls


if __name__ == "__main__":
    NumPy().serve()
