"""Says how two outcomes differ."""

from collections.abc import Iterator

import torch
from binding import Binding
from cases import Case, dtype_name
from sides import Outcome, Result
from torch.testing._comparison import default_tolerances
from torch.testing._internal.opinfo.core import BinaryUfuncInfo, DecorateInfo, UnaryUfuncInfo

# The tests in which PyTorch compares an op's values on the CPU. An entry may loosen their tolerances.
VALUE_TESTS = (None, "TestCommon", "TestUnaryUfuncs", "TestBinaryUfuncs", "TestReductions")
GRADCHECK_TOLERANCE = (1e-3, 1e-5)  # gradcheck's own; for float32, as float64 is held to far less
ROUNDINGS_IN_A_DERIVATIVE = 8
OPEN_TIES = {"sort", "msort", "mode"}  # which of two equal elements gets a gradient is not defined
BITS = {1: torch.uint8, 2: torch.int16, 4: torch.int32, 8: torch.int64}


def tolerance(case: Case, dtype: torch.dtype) -> tuple[float, float]:
    """rtol and atol: those of torch.testing.assert_close, or what the entry has instead."""
    rtol, atol = default_tolerances(dtype)
    for entry in case.op.decorators:
        conditional = isinstance(entry, DecorateInfo)
        if conditional and (entry.cls_name not in VALUE_TESTS or entry.device_type not in (None, "cpu")):
            continue
        for decorator in entry.decorators if conditional else [entry]:
            override = getattr(decorator, "d", {}).get(dtype, 0)
            rtol = max(rtol, getattr(override, "rtol", 0))
            atol = max(atol, getattr(override, "atol", override))
    return rtol, atol


def gradient_tolerance(expected: torch.Tensor) -> tuple[float, float] | None:
    """A derivative is a chain of ops that each round, and whose terms may cancel.

    In 16 bits, an element may be off by that many roundings of itself and of the largest one.
    """
    if expected.itemsize > 2:
        return GRADCHECK_TOLERANCE if expected.dtype == torch.float32 else None
    sizes = expected[expected.isfinite()].abs().double()
    error = ROUNDINGS_IN_A_DERIVATIVE * torch.finfo(expected.dtype).eps / 2
    return error, error * max(sizes.max().item() if sizes.numel() else 0, 1)


def identical(a: torch.Tensor, b: torch.Tensor) -> bool:
    if a.dtype == b.dtype == torch.bool:  # gaps hold any byte, which a clone turns into 0 or 1
        return torch.equal(a.view(torch.uint8) != 0, b.view(torch.uint8) != 0)
    return a.dtype == b.dtype and torch.equal(a.view(BITS[a.itemsize]), b.view(BITS[b.itemsize]))


def close(ours: torch.Tensor, theirs: torch.Tensor, rtol: float, atol: float) -> torch.Tensor:
    if not ours.is_floating_point():
        return ours == theirs
    wide = torch.promote_types(theirs.dtype, torch.float32)
    return torch.isclose(ours.to(wide), theirs.to(wide), rtol, atol, equal_nan=True)


def _kind(tensor: torch.Tensor) -> str:
    return dtype_name(tensor.dtype) + str(list(tensor.shape))


class Comparison:
    """Holds `ours` to `theirs`. With `exact`, the same case in float64, an element may agree with that."""

    def __init__(self, case: Case, binding: Binding, ours: Outcome, theirs: Outcome, exact=None) -> None:
        self.case, self.binding = case, binding
        self.ours, self.theirs, self.exact = ours, theirs, exact or theirs

    def first_difference(self) -> str | None:
        return next(self._differences(), None)

    def _differences(self) -> Iterator[str]:
        ours, theirs = self.ours, self.theirs
        if ours.error and not theirs.error:
            yield f"failed: {ours.error}"
        elif theirs.error and not ours.error:
            yield f"succeeded, where PyTorch says: {str(theirs.error).splitlines()[0][:160]}"
        elif ours.error:
            if not all(map(identical, ours.storages, ours.originals)):
                yield "failed, yet changed an argument"
        elif len(ours.results) != len(theirs.results):
            yield f"{len(ours.results)} results, not {len(theirs.results)}"
        else:
            yield from self._results()
            yield from self._storages()
            yield from self._gradients()

    def _values(self, what: str, ours, theirs, exact, limits=None) -> Iterator[str]:
        if _kind(ours) != _kind(theirs):
            yield f"{what} is {_kind(ours)}, not {_kind(theirs)}"
        if identical(ours, theirs):
            return
        limits = limits or tolerance(self.case, ours.dtype)
        good = close(ours, theirs, *limits)
        if exact is not theirs and ours.is_floating_point() and exact.shape == ours.shape:
            good |= close(ours, exact.to(ours.dtype), *limits)
            good |= theirs.isfinite() & ((ours.double() - exact).abs() < (theirs.double() - exact).abs())
        if not good.all():
            at = tuple((~good).nonzero()[0].tolist())
            inputs = [t[at].item() for t in self.case.tensors() if t.shape == ours.shape][:3]
            yield (
                f"{what} differs in {int((~good).sum())} of {good.numel()}: at {list(at)} it is "
                f"{ours[at].item()}, not {theirs[at].item()} (arguments there: {inputs})"
            )

    def _defined_values(self, outcome: Outcome) -> list[torch.Tensor]:
        values = [result.values for result in outcome.results]
        if self.binding.canonical:
            kwargs = {name: value for name, value in self.case.kwargs.items() if name != "out"}
            return list(self.binding.canonical(values, *self.case.args, **kwargs))
        return values

    def _results(self) -> Iterator[str]:
        for at, (ours, theirs) in enumerate(zip(self.ours.results, self.theirs.results, strict=True)):
            if _kind(ours.values) != _kind(theirs.values):
                yield f"result {at} is {_kind(ours.values)}, not {_kind(theirs.values)}"
            if ours.requires_grad != theirs.requires_grad:
                yield f"result {at} has requires_grad={ours.requires_grad}"
            yield from self._layout(f"result {at}", ours, theirs)
        if self.binding.values:
            ours, theirs = self._defined_values(self.ours), self._defined_values(self.theirs)
            exact = theirs if self.exact is self.theirs else self._defined_values(self.exact)
            for at, triple in enumerate(zip(ours, theirs, exact, strict=True)):
                yield from self._values(f"result {at}", *triple)

    def _layout(self, what: str, ours: Result, theirs: Result) -> Iterator[str]:
        """A result without elements, and an axis of one, have no layout to speak of."""
        resized = self.case.form == "out" and any(storage.numel() == 0 for storage in self.ours.originals)
        if theirs.values.numel() == 0 or resized:
            return
        if (ours.view is None) != (theirs.view is None):
            yield f"{what} is a copy, not a view" if theirs.view else f"{what} is a view, not a copy"
        if ours.view != theirs.view:
            yield f"{what} starts at (storage, offset) {ours.view}, not {theirs.view}"
        defined = (
            theirs.view
            or self.binding.ordered
            or isinstance(self.case.op, UnaryUfuncInfo | BinaryUfuncInfo)
            or all(tensor.is_contiguous() for tensor in [theirs.values, *self.case.tensors()])
        )
        axes = zip(theirs.values.shape, ours.strides, theirs.strides, strict=True)
        if defined and any(size > 1 and mine != other for size, mine, other in axes):
            yield f"{what} has strides {list(ours.strides)}, not {list(theirs.strides)}"

    def _storages(self) -> Iterator[str]:
        rows = zip(
            self.ours.originals, self.ours.storages, self.theirs.storages, self.exact.storages, strict=False
        )
        for at, (original, ours, theirs, exact) in enumerate(rows):
            if original.numel() == 0 or identical(ours, theirs):
                continue
            if self.case.form == "plain" and identical(theirs, original):
                yield f"changed the storage of argument {at}"
            elif self.binding.values and not self.binding.canonical:
                yield from self._values(f"the storage of argument {at}", ours, theirs, exact)

    def _gradients(self) -> Iterator[str]:
        if self.theirs.backward_error:
            return  # PyTorch has no such derivative, so there is nothing to hold ours to
        if self.ours.backward_error:
            yield f"backward failed: {self.ours.backward_error}"
        rows = zip(self.ours.gradients, self.theirs.gradients, self.exact.gradients, strict=True)
        for at, (ours, theirs, exact) in enumerate(rows):
            if _kind(ours) != _kind(theirs):
                yield f"gradient {at} is {_kind(ours)}, not {_kind(theirs)}"
            if ours.itemsize == 2 and self.case.op.name in OPEN_TIES:  # 16-bit samples are full of ties
                ours, theirs, exact = (gradient.flatten().sort().values for gradient in (ours, theirs, exact))
            if self.binding.values:
                yield from self._values(f"gradient {at}", ours, theirs, exact, gradient_tolerance(theirs))
