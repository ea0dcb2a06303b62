"""A seed gives PyTorch's numbers, draw after draw."""

import pytest
import torch
from calls import plain
from exchange import share, to_torch
from library import Tensor, lib

SEEDS = [0, 1, 42, 2**32 + 5, 2**64 - 1]
SIZES = [1, 5, 15, 16, 17, 1000, 70_000]  # PyTorch's randn changes its method at 16
FLOATS = [torch.float32, torch.float64, torch.float16, torch.bfloat16]


@pytest.fixture(autouse=True, params=SEEDS)
def _seed(request):
    torch.manual_seed(request.param)
    plain.manual_seed(request.param)


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_rand_is_exact(dtype):
    for size in SIZES:
        assert torch.equal(to_torch(plain.rand([size], dtype)), torch.rand(size, dtype=dtype)), size


def test_randint_is_exact():
    for low, high in [(0, 2), (-7, 1000), (0, 2**28), (0, 2**32), (-(2**62), 2**62)]:
        assert torch.equal(to_torch(plain.randint(low, high, [99], None)), torch.randint(low, high, [99])), (
            high
        )


def test_randperm_is_exact():
    for size in [0, *SIZES]:
        assert torch.equal(to_torch(plain.randperm(size, None)), torch.randperm(size)), size


@pytest.mark.parametrize("dtype", FLOATS[:2], ids=str)
def test_randn_matches_to_rounding_and_leaves_the_same_state(dtype):
    for size in SIZES:
        torch.testing.assert_close(to_torch(plain.randn([size], dtype)), torch.randn(size, dtype=dtype))
        assert torch.equal(to_torch(plain.rand([3], None)), torch.rand(3)), size


@pytest.mark.parametrize("dtype", FLOATS, ids=str)
def test_uniform_is_exact_in_any_layout(dtype):
    for pick in [lambda t: t, lambda t: t.T, lambda t: t[1:, ::3]]:
        ours, theirs = torch.zeros(70, 90, dtype=dtype), torch.zeros(70, 90, dtype=dtype)
        lib.tensor_uniform_(share(pick(ours)).handle, -0.3, 0.77)
        pick(theirs).uniform_(-0.3, 0.77)
        assert torch.equal(ours, theirs)


def test_either_library_continues_from_the_others_state():
    # A fresh state, one with every word used, one with a normal waiting, and one part of the way through.
    for draw, size in [(torch.rand, 0), (torch.rand, 624), (torch.randn, 3), (torch.rand, 1000)]:
        draw(size)
        state = torch.get_rng_state()
        assert lib.tensor_set_rng_state(share(state).handle)
        expected = torch.randn(5, dtype=torch.float64)
        torch.set_rng_state(to_torch(Tensor(lib.tensor_get_rng_state())))
        assert torch.equal(torch.randn(5, dtype=torch.float64), expected)
        torch.testing.assert_close(to_torch(plain.randn([5], torch.float64)), expected)
        torch.set_rng_state(state)
