"""Seeded random programs of views, writes in place and backward, run on both sides.

Both must fail at the same step, or else agree on every value, layout and gradient.
"""

import collections
import random

import pytest
import torch
from calls import plain
from exchange import to_library, to_torch
from library import LibraryError, lib, scope

BATCHES = 10
CHAINS_PER_BATCH = 400
MOST_STEPS = 12


def fill_once(t: torch.Tensor, value: float = 0) -> torch.Tensor:
    """PyTorch fills an expanded view but cannot differentiate that, so it is given each element once."""
    once = t
    for dim in range(t.ndim):
        if t.stride(dim) == 0 and t.size(dim) > 1:
            once = once.narrow(dim, 0, 1)
    once.fill_(value)
    return t


# PyTorch's spelling, where it is not a method with the C call's name and arguments.
SPELLINGS = {
    "fill_": fill_once,
    "zero_": fill_once,
    "slice": torch.ops.aten.slice,
    "squeeze_dim": torch.squeeze,
    "sum_dim": torch.sum,
}


class RefusedError(Exception):
    """Both sides refused a step. PyTorch may have written before it refused, so the chain ends."""


def attempt(call, *args):
    try:
        return call(*args)
    except (RuntimeError, LibraryError) as error:
        return error


def check_both_succeed(theirs, ours) -> None:
    errors = [result for result in (theirs, ours) if isinstance(result, Exception)]
    assert len(errors) != 1, f"only one side fails: {errors[0]!r}"
    if errors:
        raise RefusedError


def refuses_stale_view(result, target: torch.Tensor) -> bool:
    """PyTorch refuses some views whose base was written after they were taken; the library follows them.

    It will not read a piece of a split then, and takes a view that has since gained a history for a leaf.
    """
    if not isinstance(result, Exception):
        return False
    mistaken = "a leaf Variable" in str(result) and target._is_view() and not target._base.is_leaf
    return mistaken or "its base or another view of its base has been modified" in str(result)


def taken_again(value):
    """The same view, taken after the write: what the library's answer must agree with."""
    if not isinstance(value, torch.Tensor) or not value._is_view():
        return value
    fresh = value._base.as_strided(value.shape, value.stride(), value.storage_offset())
    torch._C._autograd._set_creation_meta(fresh, torch._C._autograd._get_creation_meta(value))
    return fresh


class Chain:
    """Variables, each a pair of PyTorch's tensor and the library's, and the text of the program so far."""

    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        self.generator = torch.Generator().manual_seed(seed)
        self.variables, self.text = [], []
        shape = self.random.choice([(4, 4), (2, 3, 4), (6,), (3, 1, 2)])
        self.leaves = [self.new(shape, requires_grad=True) for _ in range(2)]
        self.new(shape, requires_grad=False)
        for leaf in list(self.leaves):
            self.step("mul", leaf, 1.5)

    def new(self, shape, requires_grad: bool) -> "Variable":
        tensor = torch.rand(shape, dtype=torch.float64, generator=self.generator).requires_grad_(
            requires_grad
        )
        self.text.append(f"v{len(self.variables)} = rand({list(shape)}, requires_grad={requires_grad})")
        self.variables.append(Variable(f"v{len(self.variables)}", tensor, to_library(tensor)))
        return self.variables[-1]

    def step(self, name: str, *args) -> "Variable":
        self.text.append(f"v{len(self.variables)} = {name}{args}")
        call = SPELLINGS.get(name) or getattr(torch.Tensor, name)
        their_args = [getattr(arg, "theirs", arg) for arg in args]
        theirs = attempt(call, *their_args)
        ours = attempt(getattr(plain, name), *[getattr(arg, "ours", arg) for arg in args])
        if not isinstance(ours, Exception) and refuses_stale_view(theirs, their_args[0]):
            theirs = attempt(call, *map(taken_again, their_args))
        check_both_succeed(theirs, ours)
        if isinstance(theirs, tuple):
            theirs, ours = theirs[-1], ours[-1]
        self.variables.append(Variable(f"v{len(self.variables)}", theirs, ours))
        return self.variables[-1]

    def pick(self) -> "Variable":
        """Mostly a recent variable, so that views of views arise; seldom a leaf, which cannot be written."""
        choices = self.random.choices([self.variables[-2:], self.variables[2:], self.variables], [6, 6, 1])
        return self.random.choice(choices[0])

    def operand_for(self, target: "Variable") -> "Variable":
        shape = target.theirs.shape
        fitting = [v for v in self.variables if v.theirs.shape == shape[len(shape) - v.theirs.ndim :]]
        if self.random.random() < 0.3:
            self.leaves.append(self.new(shape, requires_grad=True))
            return self.leaves[-1]
        return self.random.choice(fitting)

    def view(self) -> None:
        t, rng = self.pick(), self.random
        shape = list(t.theirs.shape)
        options = [("unsqueeze", rng.randint(0, len(shape))), ("expand", [2, *shape]), ("detach",)]
        options += [
            ("reshape", [-1]),
            ("view", shape[::-1]),
            ("permute", rng.sample(range(len(shape)), len(shape))),
        ]
        if shape:
            dim, other = rng.randrange(len(shape)), rng.randrange(len(shape))
            at, width = rng.randrange(shape[dim]), rng.randint(1, shape[dim])
            options += [("select", dim, at), ("slice", dim, at, 99, rng.randint(1, 3))] * 2
            options += [("transpose", dim, other), ("narrow", dim, at, 1), ("squeeze_dim", dim)]
            options += [("unfold", dim, width, width), rng.choice([("chunk", 2, dim), ("unbind", dim)])]
            options += [("diagonal", 0, dim, other)] if dim != other else []
        name, *args = rng.choice(options)
        self.step(name, t, *args)

    def compute(self) -> None:
        t = self.pick()
        name = self.random.choice(["mul", "add", "sin", "tanh", "clone", "contiguous", "sum_dim"])
        args = [self.operand_for(t)] if name in ("mul", "add") else [[-1], True] if name == "sum_dim" else []
        self.step(name, t, *args)

    def write(self) -> None:
        t = self.pick()
        name = self.random.choice(["mul_", "add_", "copy_", "sin_", "tanh_", "fill_", "zero_"])
        args = [0.25] if name == "fill_" else []
        if name in ("mul_", "add_", "copy_"):
            source = self.operand_for(t)
            # What an overlapping write does is a documented difference, which the C suites test.
            args = [self.step("clone", source) if source.overlaps(t) else source]
        self.step(name, t, *args)

    def write_unrecorded(self) -> None:
        self.text.append("# without gradients:")
        target = self.pick()
        lib.tensor_set_grad_enabled(False)
        try:
            with torch.no_grad():
                self.step("mul_", target, 0.5)
        finally:
            lib.tensor_set_grad_enabled(True)

    def backward(self) -> None:
        terms = [self.pick(), self.pick()]
        terms = [self.step("sum", self.step("mul", t, self.new(t.theirs.shape, False))) for t in terms]
        loss = self.step("add", *terms)
        self.text.append(f"backward({loss})")
        check_both_succeed(attempt(loss.theirs.backward), attempt(plain.backward, loss.ours))
        for leaf in self.leaves:
            ours, theirs, zeros = plain.grad(leaf.ours), leaf.theirs.grad, torch.zeros_like(leaf.theirs)
            torch.testing.assert_close(to_torch(ours) if ours else zeros, zeros if theirs is None else theirs)

    def run(self) -> None:
        kinds = [self.view, self.compute, self.write, self.write_unrecorded]
        for kind in self.random.choices(kinds, [10, 4, 8, 1], k=self.random.randint(2, MOST_STEPS)):
            kind()
        for variable in self.variables:
            variable.check(self.variables)
        self.backward()


class Variable:
    def __init__(self, name: str, theirs: torch.Tensor, ours) -> None:
        self.name, self.theirs, self.ours = name, theirs, ours

    def __repr__(self) -> str:
        return self.name

    def overlaps(self, other: "Variable") -> bool:
        return self.theirs.untyped_storage().data_ptr() == other.theirs.untyped_storage().data_ptr()

    def check(self, others: list["Variable"]) -> None:
        torch.testing.assert_close(
            to_torch(self.ours), self.theirs.detach(), msg=lambda text: f"{self}: {text}"
        )
        assert self.ours.requires_grad == self.theirs.requires_grad, self
        axes = zip(self.theirs.shape, self.ours.stride(), self.theirs.stride(), strict=True)
        assert all(size == 1 or ours == theirs for size, ours, theirs in axes), self
        for other in others:
            assert plain.is_alias_of(self.ours, other.ours) == self.overlaps(other), (self, other)


@pytest.mark.parametrize("batch", range(BATCHES))
def test_chains_agree(batch):
    endings, failures = collections.Counter(), []
    for seed in range(batch * CHAINS_PER_BATCH, (batch + 1) * CHAINS_PER_BATCH):
        with scope():
            chain = Chain(seed)
            try:
                chain.run()
                endings["gradients"] += 1
            except RefusedError:
                endings["error"] += 1
            except AssertionError as error:
                failures.append("\n".join([f"seed {seed}", *chain.text, str(error)]))
    if failures:
        pytest.fail(f"{len(failures)} chains differ. The shortest:\n{min(failures, key=len)}", pytrace=False)
    assert min(endings["gradients"], endings["error"]) > CHAINS_PER_BATCH / 10
