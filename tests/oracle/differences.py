"""The documented differences from PyTorch. These rules are the only excuses, and each use is counted.

A rule looks at a case that disagrees with PyTorch. It returns True only if the case is of its kind and the
library gave the documented answer, which it works out with PyTorch by another route.
"""

import torch
from binding import Binding
from cases import Case, map_tensors
from compare import Comparison, identical
from sides import Outcome, PyTorch, whole_storage
from torch.testing._internal.opinfo.core import BinaryUfuncInfo

COMPARISONS = {"eq", "ne", "lt", "le", "gt", "ge", "equal"}
CASTS = {"to", "byte", "char", "short", "int", "long"}
NARROW_FLOATS = (torch.float16, torch.bfloat16, torch.float32)


class Widened(PyTorch):
    """PyTorch on the same values in a wider dtype."""

    def __init__(self, case: Case, binding: Binding, narrow: tuple, wide: torch.dtype) -> None:
        def widen(value):
            return wide if isinstance(value, torch.dtype) and value in narrow else value

        kwargs = {name: widen(value) for name, value in case.kwargs.items()}
        super().__init__(case.but(args=tuple(map(widen, case.args)), kwargs=kwargs), binding)
        self.widen = widen

    def storage_for(self, tensor):
        return whole_storage(tensor).to(self.widen(tensor.dtype))


def _agrees(case: Case, binding: Binding, ours: Outcome, theirs: Outcome, exact=None) -> bool:
    return Comparison(case, binding, ours, theirs, exact).first_difference() is None


def more_accurate(case: Case, binding: Binding, ours: Outcome, theirs: Outcome) -> bool:
    """Halves compute in float32, sums stay accurate, and float64 rounds to a half once.

    Each element that is not close to PyTorch's must be close to PyTorch's float64 answer, or nearer to it.
    """
    if ours.error or theirs.error:
        return False
    narrow = NARROW_FLOATS
    if (
        all(result.values.is_floating_point() for result in theirs.results)
        and not case.dtype.is_floating_point
    ):
        narrow += (case.dtype,)  # integers that the op takes as floats
    exact = Widened(case, binding, narrow, torch.float64).run()
    if exact.error or exact.backward_error or len(exact.gradients) != len(theirs.gradients):
        return False
    return _agrees(case, binding, ours, theirs, exact)


def reads_before_writing(case: Case, binding: Binding, ours: Outcome, theirs: Outcome) -> bool:
    """An output that overlaps an input gives the result of reading all inputs first."""
    if ours.error or "the written-to tensor refer to a single memory location" not in str(theirs.error):
        return False
    written = 1 if case.form == "in-place" else 0
    args = case.args[:written] + map_tensors(torch.clone, case.args[written:])
    apart = PyTorch(case.but(args=args), binding).run()
    pairs = zip(ours.results, apart.results, strict=False)
    return not apart.error and all(torch.allclose(a.values, b.values, equal_nan=True) for a, b in pairs)


def refuses_self_overlap(case: Case, _binding: Binding, ours: Outcome, _theirs: Outcome) -> bool:
    """An output that overlaps itself is an error, also where PyTorch, seeing no stride of 0, misses it."""
    if case.form != "in-place" or "share one element" not in str(ours.error):
        return False
    target = case.args[0]
    places = torch.arange(whole_storage(target).numel()).as_strided(target.shape, target.stride())
    return places.unique().numel() < target.numel() and all(map(identical, ours.storages, ours.originals))


def takes_numbers(case: Case, binding: Binding, ours: Outcome, theirs: Outcome) -> bool:
    """A number may stand for either operand of any binary op, and acts as a 0-dim tensor."""
    if (case.op.name, case.form) == ("where", "out") and "must be Tensor" in str(theirs.error):
        return _agrees(case, binding, ours, CopiedIn(case, binding).run())
    if ours.error or not theirs.error or not isinstance(case.op, BinaryUfuncInfo):
        return False
    if all(isinstance(operand, torch.Tensor) for operand in case.args[:2]):
        return False
    wrapped = PyTorch(case.but(args=(*map(torch.as_tensor, case.args[:2]), *case.args[2:])), binding).run()
    if wrapped.error:
        return False
    got, expected = ours.results[0].values, wrapped.results[0].values
    return (got.dtype, got.shape) == (expected.dtype, expected.shape) and torch.allclose(got, expected)


def compares_true_values(case: Case, binding: Binding, ours: Outcome, _theirs: Outcome) -> bool:
    """An integer comparison compares the true values."""
    if case.op.name not in COMPARISONS or any(tensor.is_floating_point() for tensor in case.tensors()):
        return False
    wide = Widened(case, binding, (torch.uint8, torch.int8, torch.int16, torch.int32), torch.int64).run()
    if wide.error or ours.error:
        return False
    if case.form == "in-place":
        wide.results[0].values = wide.results[0].values.to(case.args[0].dtype)
    wide.storages = [s.to(like.dtype) for s, like in zip(wide.storages, ours.storages, strict=True)]
    return _agrees(case, binding, ours, wide)


def finds_true_divisors(case: Case, binding: Binding, ours: Outcome, theirs: Outcome) -> bool:
    """gcd and lcm are the true ones, wrapped. PyTorch's gcd of the lowest int8 and -127 is -1."""
    if case.op.name not in ("gcd", "lcm") or ours.error or theirs.error:
        return False
    wide = Widened(case, binding, (torch.uint8, torch.int8, torch.int16, torch.int32), torch.int64).run()
    got = ours.results[0].values
    return got.dtype == theirs.results[0].values.dtype and torch.equal(
        got, wide.results[0].values.to(got.dtype)
    )


def saturate(tensor: torch.Tensor, dtype: torch.dtype) -> torch.Tensor:
    limits, wide = torch.iinfo(dtype), tensor.double().nan_to_num(0).trunc()
    inside = wide.masked_fill((wide <= limits.min) | (wide >= limits.max), 0).to(dtype)
    return inside.masked_fill(wide <= limits.min, limits.min).masked_fill(wide >= limits.max, limits.max)


def saturates(case: Case, binding: Binding, ours: Outcome, theirs: Outcome) -> bool:
    """Float to integer saturates, and NaN becomes 0."""
    if case.op.name not in CASTS or theirs.error or not case.args[0].is_floating_point():
        return False
    documented = PyTorch(case, binding).run()
    result = documented.results[0]
    if result.values.is_floating_point() or result.values.dtype == torch.bool:
        return False
    result.values.copy_(saturate(case.args[0].detach(), result.values.dtype))
    return _agrees(case, binding, ours, documented)


class CopiedIn(PyTorch):
    """PyTorch's plain form, copied into a target that must have its shape."""

    def call(self, case: Case):
        kwargs = dict(case.kwargs)
        target = kwargs.pop("out", case.args[0])
        result = super().call(case.but(form="plain", kwargs=kwargs))
        if result.shape != target.shape:
            raise RuntimeError("the target has another shape")
        return target.copy_(result)


def keeps_its_target(case: Case, binding: Binding, ours: Outcome, _theirs: Outcome) -> bool:
    """A product never changes the shape or the strides of a tensor that has elements."""
    resizing = {("addbmm", "in-place"), ("matmul", "out"), ("nn.functional.linear", "out")}
    if (case.op.name, case.form) not in resizing:
        return False
    return _agrees(case, binding, ours, CopiedIn(case, binding).run())


def fills_an_empty_out(case: Case, binding: Binding, ours: Outcome, theirs: Outcome) -> bool:
    """An `out` without elements takes the result's shape, which PyTorch's normal refuses beside a number."""
    if (case.op.name, case.form) != ("normal", "out") or case.kwargs["out"].numel() or not theirs.error:
        return False
    kwargs = {name: value for name, value in case.kwargs.items() if name != "out"}
    plain = PyTorch(case.but(form="plain", kwargs=kwargs), binding).run()
    if ours.error or plain.error:
        return False
    got, expected = ours.results[0].values, plain.results[0].values
    tolerance = 8 * torch.finfo(expected.dtype).eps  # a few roundings of terms that reach about 10
    return got.shape == expected.shape and torch.allclose(got, expected, tolerance, tolerance)


def excludes_self(case: Case, binding: Binding, ours: Outcome, _theirs: Outcome) -> bool:
    """An element that a scatter excludes takes no share of the gradient, even where it ties."""
    if case.op.name != "scatter_reduce" or case.kwargs.get("include_self", True) or not case.order:
        return False
    untied = torch.full_like(case.args[0], 1000).requires_grad_()
    documented = PyTorch(case, binding).run()
    documented.gradients = PyTorch(case.but(args=(untied, *case.args[1:])), binding).run().gradients
    return _agrees(case, binding, ours, documented)


RULES = [
    excludes_self,
    fills_an_empty_out,
    reads_before_writing,
    refuses_self_overlap,
    takes_numbers,
    keeps_its_target,
    compares_true_values,
    finds_true_divisors,
    saturates,
    more_accurate,
]


def excuse(case: Case, binding: Binding, ours: Outcome, theirs: Outcome) -> str | None:
    """The name of the rule that accounts for a disagreement."""
    return next((rule.__name__ for rule in RULES if rule(case, binding, ours, theirs)), None)
