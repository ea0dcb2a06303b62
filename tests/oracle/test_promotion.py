"""The whole promotion table: every pair of dimensioned tensors, 0-dim tensors and numbers."""

import itertools

import pytest
import torch
from calls import plain
from exchange import to_library, to_torch
from library import C_DTYPES, TORCH_DTYPES, LibraryError

OPERANDS = [torch.full(shape, 3).to(dtype) for shape in [(2,), ()] for dtype in C_DTYPES] + [True, 2, 2.5]
PAIRS = list(itertools.product(OPERANDS, repeat=2))
CONDITION = torch.tensor([True, False])


def ours(operand):
    return to_library(operand) if isinstance(operand, torch.Tensor) else operand


def outcome(call, failure, *operands):
    try:
        return call(*operands)
    except failure:
        return None


def assert_same(mine, theirs, operands):
    assert (mine is None) == (theirs is None), operands
    if theirs is not None:
        torch.testing.assert_close(to_torch(mine), theirs, msg=lambda text: f"{operands}: {text}")


@pytest.fixture(params=[torch.float32, torch.float64, torch.float16, torch.bfloat16], ids=str)
def _default_dtype(request):
    torch.set_default_dtype(request.param)
    plain.set_default_dtype(request.param)
    yield
    torch.set_default_dtype(torch.float32)
    plain.set_default_dtype(torch.float32)


def test_pairs_of_dtypes():
    for a, b in itertools.product(C_DTYPES, repeat=2):
        assert TORCH_DTYPES[plain.promote_types(a, b)] == torch.promote_types(a, b), (a, b)
        assert plain.can_cast(a, b) == torch.can_cast(a, b), (a, b)


@pytest.mark.usefixtures("_default_dtype")
def test_result_type():
    for a, b in PAIRS:
        assert TORCH_DTYPES[plain.result_type(ours(a), ours(b))] == torch.result_type(a, b), (a, b)


@pytest.mark.usefixtures("_default_dtype")
@pytest.mark.parametrize("name", ["add", "sub", "mul", "div", "floor_divide"])
def test_arithmetic(name):
    for a, b in PAIRS:
        mine = outcome(getattr(plain, name), LibraryError, ours(a), ours(b))
        assert_same(mine, outcome(getattr(torch, name), RuntimeError, a, b), (a, b))


@pytest.mark.usefixtures("_default_dtype")
def test_where():
    for a, b in PAIRS:
        assert_same(plain.where(ours(CONDITION), ours(a), ours(b)), torch.where(CONDITION, a, b), (a, b))


@pytest.mark.parametrize("name", ["add_", "mul_", "div_", "lt_", "bitwise_and_"])
def test_what_may_be_written_in_place(name):
    for a, b in PAIRS:
        if isinstance(a, torch.Tensor):
            mine = outcome(getattr(plain, name), LibraryError, ours(a), ours(b))
            assert_same(mine, outcome(getattr(a.clone(), name), RuntimeError, b), (a, b))
