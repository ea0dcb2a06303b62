"""Which modules are bound, the trials of each, and the verdict on a trial."""

import functools
import itertools
from collections.abc import Callable, Iterator

import torch
from calls import InexpressibleError
from compare import close, gradient_tolerance
from library import BrokenContractError
from torch.testing._comparison import default_tolerances
from torch.testing._internal.common_modules import module_db
from verdicts import Entry, Tally

from module_db import families  # noqa: F401 (importing it registers them)
from module_db.binding import BINDINGS, Binding
from module_db.sides import SEED, Library, Outcome, PyTorch, Trial

DTYPES = (torch.float32, torch.float64, torch.bfloat16, torch.float16)
# module_db has no tolerances for 16 bits on the CPU. A layer rounds many times, so there its largest error
# against float64 may be this many times PyTorch's own, or this many times rtol of the largest element.
ROUNDING_MARGIN = 2

INFOS = {info.module_cls.__name__: info for info in module_db if info.name.count(".") == 1}
DANGLING = sorted(BINDINGS.keys() - INFOS.keys())


def _trials(info, quick: bool) -> Iterator[Trial]:
    for dtype, training in itertools.product(DTYPES[:2] if quick else DTYPES, (True, False)):
        torch.manual_seed(SEED)
        settings = {"device": "cpu", "dtype": dtype, "requires_grad": True, "training": training}
        order = 2 if dtype == torch.float64 and info.supports_gradgrad else 1
        for number, sample in enumerate(info.module_inputs_func(info, **settings)):
            yield Trial(info.module_cls, sample, f"sample {number} {sample.desc}", dtype, training, order)
        if info.module_error_inputs_func and dtype == torch.float32 and training:
            for number, error in enumerate(info.module_error_inputs_func(info, **settings)):
                if error.error_type is not TypeError:  # which in C is the compiler's to find
                    yield Trial(info.module_cls, error.module_error_input, f"error {number}", dtype, True, 0)


def _accurate(ours: torch.Tensor, theirs: torch.Tensor, exact: torch.Tensor, limits) -> torch.Tensor:
    """The elements that PyTorch's float64 answer bears out."""
    our_error, their_error = (ours.double() - exact).abs(), (theirs.double() - exact).abs()
    if ours.itemsize == 2:
        rtol = default_tolerances(ours.dtype)[0]
        largest = max(their_error.nan_to_num(0, 0).max(), rtol * exact.abs().nan_to_num(0, 0).max())
        return our_error <= ROUNDING_MARGIN * largest
    return close(ours, exact.to(ours.dtype), *limits) | (our_error < their_error)


def _differences(part: str, ours: Outcome, theirs: Outcome, exact: Callable) -> Iterator[str]:
    found, expected = getattr(ours, part), getattr(theirs, part)
    if part != "gradients" and list(found) != list(expected):
        yield f"{part} has {list(found)}, not {list(expected)}"
    for name, reference in expected.items():
        value, what = found.get(name), f"{part}[{name}]"
        if value is None:
            yield f"{what} is missing"
        if (value.dtype, value.shape) != (reference.dtype, reference.shape):
            yield f"{what} is {value.dtype}{list(value.shape)}, not {reference.dtype}{list(reference.shape)}"
        limits = (part == "gradients" and gradient_tolerance(reference)) or default_tolerances(value.dtype)
        good = close(value, reference, *limits)
        if not good.all() and part != "initial" and name in getattr(exact(), part):
            good |= _accurate(value, reference, getattr(exact(), part)[name], limits)
        if not good.all():
            at = tuple((~good).nonzero()[0].tolist())
            yield (
                f"{what} differs in {int((~good).sum())} of {good.numel()}: at {list(at)} it is "
                f"{value[at].item()}, not {reference[at].item()}"
            )


def _first_difference(trial: Trial, binding: Binding, ours: Outcome, theirs: Outcome) -> str | None:
    if theirs.error and not theirs.results:
        return None if ours.error else f"succeeded, where PyTorch says: {str(theirs.error)[:160]}"
    if ours.error:
        return f"failed: {ours.error}"
    exact = functools.cache(lambda: PyTorch(trial, exact=True).run(theirs.loaded))
    parts = ("initial", "results", "final", "gradients") if binding.is_module else ("results", "gradients")
    return next((text for part in parts for text in _differences(part, ours, theirs, exact)), None)


def _judge_module(name: str, quick: bool, tally: Tally, announce: Callable) -> None:
    for trial in _trials(INFOS[name], quick):
        announce(f"{trial.label}, {trial.dtype}")
        theirs = PyTorch(trial).run()
        if trial.dtype.itemsize == 2 and theirs.error and not theirs.results:
            continue  # PyTorch cannot run this sample in 16 bits
        try:
            ours = Library(trial, BINDINGS[name]).run(theirs.loaded)
            difference = _first_difference(trial, BINDINGS[name], ours, theirs)
        except InexpressibleError as reason:
            tally.inexpressible[str(reason)] += 1
            continue
        except BrokenContractError as fault:
            difference = str(fault)
        if difference:
            tally.failures.append(f"{trial}\n      {difference}")
        else:
            tally.passed += 1


def select(word: str, quick: bool) -> list[Entry]:
    """The bound modules that a word names: "Linear", "nn.Linear", a file in families/, or "modules"."""
    return [
        Entry(f"nn.{name}", functools.partial(_judge_module, name, quick))
        for name, binding in BINDINGS.items()
        if name in INFOS and word in (name, f"nn.{name}", binding.family, "modules")
    ]
