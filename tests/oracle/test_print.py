"""Seeded random tensors, under random options, print as PyTorch prints them."""

import math
import random

import pytest
import torch
from exchange import share
from library import C_DTYPES, ffi, lib

CASES_FOR_EACH_DTYPE = 150


def random_tensor(chance: random.Random, dtype: torch.dtype) -> torch.Tensor:
    sizes = chance.choice([[0, 1, 2, 3], [1, 2, 6, 7, 8], [2, 7, 12]])
    shape = chance.choice(
        [[chance.choice(sizes) for _ in range(chance.randrange(5))], [chance.randrange(60)]]
    )
    values = torch.randn(shape, dtype=torch.float64) + chance.choice([0, 0, 5])
    values *= 10.0 ** chance.choice([0, 0, 1, 2, 4, 8, 12, -2, -4, -20])
    if not dtype.is_floating_point:
        return values.long().to(dtype)
    if chance.random() < 0.3:
        values = values.round()
    for special in chance.sample([0.0, -0.0, math.nan, math.inf, -math.inf], chance.choice([0, 0, 1, 3])):
        values = values.masked_fill(torch.rand(shape) < 0.2, special)
    return values.to(dtype).permute(chance.sample(range(len(shape)), len(shape)))


def random_options(chance: random.Random) -> dict[str, int]:
    choices = {
        "precision": [0, 2, 17],
        "threshold": [0, 20],
        "edgeitems": [0, 1, 2],
        "linewidth": [5, 40, 200],
        "sci_mode": [False, True],
    }
    return {name: chance.choice(values) for name, values in choices.items() if chance.random() < 0.2}


@pytest.mark.parametrize("dtype", C_DTYPES, ids=str)
def test_repr(dtype):
    chance = random.Random(str(dtype))
    torch.manual_seed(0)
    for _ in range(CASES_FOR_EACH_DTYPE):
        tensor, options = random_tensor(chance, dtype), random_options(chance)
        ours = share(tensor).handle
        if dtype.is_floating_point and chance.random() < 0.3:
            tensor.requires_grad_()
            lib.tensor_requires_grad_(ours, True)
        fields = {name: value if name == "linewidth" else (True, value) for name, value in options.items()}
        assert lib.tensor_set_printoptions(ffi.new("tensor_printoptions *", fields))
        text = ffi.new("char[]", lib.tensor_snprint(ffi.NULL, 0, ours) + 1)
        lib.tensor_snprint(text, len(text), ours)
        lib.tensor_set_printoptions(ffi.NULL)
        with torch._tensor_str.printoptions(**options):
            assert ffi.string(text).decode() == repr(tensor), options
