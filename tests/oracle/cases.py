"""Turns an OpInfo entry into cases: each sample in each layout and form, and its derivatives."""

import dataclasses
import random
from collections.abc import Callable, Iterator

import torch
from library import C_DTYPES
from torch.testing._internal.common_utils import noncontiguous_like

# The largest reference inputs, of a million elements, come in several layouts already and take most of the
# time, so they run in the plain form only.
LARGE = 100_000
# Reference inputs up to this size are differentiated too: they have the zeros and ties that samples avoid.
SMALL = 2_000
QUICK_DTYPES = (torch.int64, torch.float16, torch.float32, torch.float64)


@dataclasses.dataclass(frozen=True)
class Case:
    op: object
    label: str  # "float32 sample 3 strided"
    dtype: torch.dtype
    args: tuple
    kwargs: dict
    form: str = "plain"  # or "in-place" or "out"; the last has kwargs["out"]
    order: int = 0  # of the derivatives that are compared

    def but(self, **changes) -> "Case":
        return dataclasses.replace(self, **changes)

    def mapped(self, change: Callable) -> "Case":
        return self.but(args=map_tensors(change, self.args), kwargs=map_tensors(change, self.kwargs))

    def tensors(self) -> list[torch.Tensor]:
        found = []
        map_tensors(found.append, (self.args, self.kwargs))
        return found

    def __str__(self) -> str:
        derivative = ["", ", gradient", ", second gradient"][self.order]
        arguments = [_describe(value) for value in self.args]
        arguments += [f"{name}={_describe(value)}" for name, value in self.kwargs.items()]
        return f"{self.label}, {self.form}{derivative}: ({', '.join(arguments)})"


def map_tensors(change: Callable, value):
    if isinstance(value, torch.Tensor):
        return change(value)
    if isinstance(value, dict):
        return {name: map_tensors(change, item) for name, item in value.items()}
    if type(value) in (tuple, list):
        return type(value)(map_tensors(change, item) for item in value)
    return value


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")


def _describe(value) -> str:
    if isinstance(value, tuple | list):
        return "[" + ", ".join(map(_describe, value)) + "]"
    if not isinstance(value, torch.Tensor) or value.layout != torch.strided:
        return repr(value)[:60]
    text = dtype_name(value.dtype) + str(list(value.shape))
    if not value.is_contiguous():
        text += f" by {list(value.stride())}"
    return f"{text} = {value.tolist()}" if 0 < value.numel() <= 4 and not value.is_meta else text


def _strided(tensor: torch.Tensor) -> torch.Tensor:
    return noncontiguous_like(tensor) if tensor.layout == torch.strided else tensor


def _from_samples(op, kind: str, dtype: torch.dtype, requires_grad: bool = False) -> Iterator[Case]:
    source = op.sample_inputs if kind == "sample" else op.reference_inputs
    torch.manual_seed(0)
    random.seed(0)
    samples = list(source("cpu", dtype, requires_grad=requires_grad, set_seed=False))
    for number, sample in enumerate(samples):
        label = f"{dtype_name(dtype)} {kind} {number}"
        yield Case(op, label, dtype, (sample.input, *sample.args), sample.kwargs)


def _layouts(case: Case) -> list[Case]:
    # as_strided reads the storage, so a sample of it has one layout.
    if case.op.name.startswith("as_strided") or not case.tensors():
        return [case]
    return [case, case.mapped(_strided).but(label=case.label + " strided")]


def _size(case: Case) -> int:
    return max((tensor.numel() for tensor in case.tensors()), default=0)


def _with_out(case: Case, make: Callable) -> Iterator[Case]:
    """The out form, into tensors like PyTorch's results."""
    try:
        results = case.op.op(*map_tensors(torch.clone, case.args), **case.kwargs)
    except Exception:  # the plain form judges this sample's error
        return
    if isinstance(results, bool):  # torch.equal claims an out form
        return
    out = make(results) if isinstance(results, torch.Tensor) else tuple(map(make, results))
    yield case.but(form="out", kwargs=case.kwargs | {"out": out})


def _stale(result: torch.Tensor) -> torch.Tensor:
    return torch.full(result.shape, torch.nan if result.is_floating_point() else 1, dtype=result.dtype)


def _forms(case: Case) -> Iterator[Case]:
    yield case
    if case.op.inplace_variant and isinstance(case.args[0], torch.Tensor):
        yield case.but(form="in-place")
    if case.op.supports_out and case.label.endswith("strided"):
        yield from _with_out(case, lambda result: _strided(_stale(result)))
    elif case.op.supports_out:
        yield from _with_out(case, _stale)
        if "sample" in case.label:
            yield from _with_out(case, lambda result: result.new_empty(0))


def _value_cases(op, kind: str, dtype: torch.dtype) -> Iterator[Case]:
    for sample in _from_samples(op, kind, dtype):
        if _size(sample) > LARGE:
            yield sample
            continue
        for case in _layouts(sample):
            yield from _forms(case)


def _gradient_cases(op, dtype: torch.dtype, quick: bool) -> Iterator[Case]:
    for sample in _from_samples(op, "sample", dtype, requires_grad=True):
        if dtype != torch.float64:
            yield sample.but(order=1)
            continue
        for case in _layouts(sample):
            yield case.but(order=1)
        if op.supports_gradgrad:
            yield sample.but(order=2)
        if op.inplace_variant and op.supports_inplace_autograd and isinstance(sample.args[0], torch.Tensor):
            yield sample.but(order=1, form="in-place")
    if dtype == torch.float64 and op.reference_inputs_func and not quick:
        # The reference inputs of ternary ops fail to build with gradients: they ask them of an int64.
        ternary = op.name in ("addcmul", "addcdiv", "clamp", "where")
        for case in _from_samples(op, "reference", dtype, requires_grad=not ternary):
            if ternary:
                case = case.mapped(lambda tensor: tensor.requires_grad_(tensor.is_floating_point()))
            if _size(case) <= SMALL and all(tensor.isfinite().all() for tensor in case.tensors()):
                yield case.but(order=1)


def _error_cases(op) -> Iterator[Case]:
    for number, error in enumerate(op.error_inputs("cpu", set_seed=False)):
        sample = error.sample_input
        form = "out" if sample.kwargs.get("out") is not None else "plain"
        yield Case(op, f"error {number}", torch.float32, (sample.input, *sample.args), sample.kwargs, form)


def cases_of(op, quick: bool) -> Iterator[Case]:
    """Quick leaves out the reference inputs and six of the dtypes."""
    for dtype in QUICK_DTYPES if quick else C_DTYPES:
        if dtype not in op.supported_dtypes("cpu"):
            continue
        yield from _value_cases(op, "sample", dtype)
        if op.reference_inputs_func and not quick:
            yield from _value_cases(op, "reference", dtype)
        if op.supports_autograd and dtype in op.supported_backward_dtypes("cpu"):
            yield from _gradient_cases(op, dtype, quick)
    if op.error_inputs_func:
        yield from _error_cases(op)
