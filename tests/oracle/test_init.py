"""nn.init gives PyTorch's values after the same seed, and leaves the generator where PyTorch does."""

import pytest
import torch
from calls import plain
from exchange import share, to_torch
from torch.nn import init

NONLINEARITIES = ["leaky_relu", "relu", "linear", "sigmoid", "tanh", "selu"]
SHAPES = [(1, 1), (3, 4), (40, 17), (33, 33), (6, 4, 3), (20, 2, 3, 2), (2, 3, 1, 4, 5)]
RANDOM = [
    ("uniform", (-0.5, 2.0)),
    ("normal", (1.0, 0.02)),
    ("trunc_normal", (0.0, 1.0, -2.0, 2.0)),
    ("trunc_normal", (0.5, 2.0, -0.5, 1.5)),
    ("trunc_normal", (0.0, 1.0, -0.1, 0.2)),
    ("trunc_normal", (1.0, 0.5, 2.0, 4.0)),
    ("xavier_uniform", (1.5,)),
    ("xavier_normal", (1.5,)),
    ("kaiming_uniform", (5**0.5, "fan_in", "leaky_relu")),
    ("kaiming_uniform", (0.0, "fan_out", "tanh")),
    ("kaiming_normal", (0.0, "fan_out", "relu")),
    ("kaiming_normal", (0.2, "fan_in", "leaky_relu")),
    ("orthogonal", (1.5,)),
]


def constant_names(arguments):
    """Two of the constants end in "relu", so the names get their prefix."""
    return [f"gain_{argument}" if argument in NONLINEARITIES else argument for argument in arguments]


@pytest.mark.parametrize("nonlinearity", NONLINEARITIES)
def test_gain(nonlinearity):
    ours = plain.nn_init_calculate_gain(*constant_names([nonlinearity]), 0.2)
    assert ours == pytest.approx(init.calculate_gain(nonlinearity, 0.2), rel=1e-15)


@pytest.mark.parametrize("dtype", [torch.float32, torch.float64], ids=str)
@pytest.mark.parametrize(("name", "arguments"), RANDOM, ids=str)
def test_random_schemes(name, arguments, dtype):
    torch.manual_seed(3)
    plain.manual_seed(3)
    layouts = [lambda t: t, lambda t: t.transpose(0, 1), lambda t: t[:, ::2]]
    for shape in SHAPES:
        for layout in layouts[:1] if name == "orthogonal" else layouts:
            ours, theirs = torch.zeros(shape, dtype=dtype), torch.zeros(shape, dtype=dtype)
            getattr(plain, f"nn_init_{name}_")(share(layout(ours)), *constant_names(arguments))
            getattr(init, f"{name}_")(layout(theirs), *arguments)
            torch.testing.assert_close(ours, theirs)
    assert torch.equal(to_torch(plain.rand([3], None)), torch.rand(3))


@pytest.mark.parametrize(("name", "arguments"), RANDOM, ids=str)
def test_a_generator_of_its_own(name, arguments):
    ours, theirs = torch.zeros(9, 7), torch.zeros(9, 7)
    generator = plain.generator_manual_seed(plain.generator_new(), 5)
    getattr(plain, f"nn_init_{name}_with_")(share(ours), *constant_names(arguments), {"generator": generator})
    getattr(init, f"{name}_")(theirs, *arguments, generator=torch.Generator().manual_seed(5))
    torch.testing.assert_close(ours, theirs)


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.int64], ids=str)
def test_fixed_schemes(dtype):
    cases = [("constant", (2, 3), (3,)), ("ones", (), ()), ("zeros", (2,), ()), ("eye", (3, 5), ())]
    cases += [("dirac", shape, (groups,)) for shape in SHAPES[4:] for groups in (1, 2)]
    for name, shape, arguments in cases:
        ours, theirs = torch.full(shape, 9, dtype=dtype), torch.full(shape, 9, dtype=dtype)
        getattr(plain, f"nn_init_{name}_")(share(ours), *arguments)
        assert torch.equal(ours, getattr(init, f"{name}_")(theirs, *arguments)), (name, shape)
