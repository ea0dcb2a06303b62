"""Vision layers beside PyTorch's, at the sizes and in the layouts that its own samples do not reach."""

import itertools
import random

import pytest
import torch
from bindings.convolution import resize_options
from calls import plain
from exchange import to_library, to_torch
from library import ffi, lib
from torch import nn
from torch.nn import functional

DTYPES = [torch.float64, torch.float32, torch.bfloat16, torch.float16]
# The error allowed against float64, in roundings of the largest element. Halves round once, at the end.
ROUNDINGS = {torch.float64: 64, torch.float32: 16, torch.bfloat16: 1, torch.float16: 1}


@pytest.fixture(params=DTYPES, ids=str)
def dtype(request):
    seed = DTYPES.index(request.param)
    random.seed(seed)
    torch.manual_seed(seed)
    return request.param


def image(shape, dtype, channels_last=None) -> torch.Tensor:
    channels_last = random.random() < 0.4 if channels_last is None else channels_last
    layout = torch.channels_last if channels_last and len(shape) == 4 else torch.contiguous_format
    return torch.randn(shape).to(dtype, memory_format=layout)


def assert_near(ours, exact: torch.Tensor, dtype, what) -> None:
    found = to_torch(ours)
    assert found.dtype == dtype
    tolerance = ROUNDINGS[dtype] * torch.finfo(dtype).eps * exact.abs().max().item()
    torch.testing.assert_close(
        found.double(), exact, rtol=0, atol=tolerance, msg=lambda text: f"{what}: {text}"
    )


def assert_agree(ours, theirs, *tensors, what) -> None:
    """The result, its layout and the gradients, against PyTorch's in float64."""
    dtype = tensors[0].dtype
    leaves = [to_library(tensor.requires_grad_()) for tensor in tensors]
    wide = [tensor.detach().double().requires_grad_() for tensor in tensors]
    result, expected = ours(*leaves), theirs(*wide)
    assert_near(result, expected.detach(), dtype, what)
    if tensors[0].dim() == expected.dim() == 4 and min(*tensors[0].shape[1:], *expected.shape[1:]) > 1:
        assert to_torch(result).is_contiguous() == tensors[0].is_contiguous(), what
    seed = image(expected.shape, dtype)
    found = plain.autograd_grad([result], leaves, [to_library(seed)], None)
    for number, exact in enumerate(torch.autograd.grad(expected, wide, seed.double())):
        assert_near(found[number], exact, dtype, f"gradient {number} of {what}")


def pair(*choices) -> tuple:
    return random.choice(choices), random.choice(choices)


# Inputs and outputs of a group, and groups: depthwise, and on both sides of each width of tile.
CHANNELS = [(1, 1, 37), (1, 2, 5), (3, 17, 1), (20, 70, 1), (110, 9, 1), (5, 33, 2)]


@pytest.mark.parametrize("transposed", [False, True])
def test_convolution(dtype, transposed):
    for (inputs, outputs, groups), size in itertools.product(
        CHANNELS, [(5, 9, 8), (2, 41, 37), (1, 9, 1000)]
    ):
        options = {
            "stride": pair(1, 1, 2, 3),
            "padding": pair(0, 1, 3),
            "dilation": pair(1, 1, 2),
            "groups": groups,
        }
        kernel = pair(1, 2, 3, 4)
        if transposed:
            options["output_padding"] = tuple(random.randrange(stride) for stride in options["stride"])
        name = "conv_transpose2d" if transposed else "conv2d"
        first = (inputs * groups, outputs) if transposed else (outputs * groups, inputs)
        weight = image((*first, *kernel), dtype, channels_last=False) / 8
        assert_agree(
            lambda *tensors, name=name, options=options: getattr(plain, name + "_with")(*tensors, options),
            lambda *tensors, name=name, options=options: getattr(functional, name)(*tensors, **options),
            image((size[0], inputs * groups, *size[1:]), dtype),
            weight,
            image([outputs * groups], dtype),
            what=(size, weight.shape, options),
        )


@pytest.mark.parametrize("channels_last", [False, True])
def test_pointwise_convolution(dtype, channels_last):
    tensors = (
        image((2, 24, 30, 31), dtype, channels_last),
        image((40, 24, 1, 1), dtype, False),
        image([40], dtype),
    )
    assert_agree(plain.conv2d, functional.conv2d, *tensors, what="pointwise")


@pytest.mark.parametrize("kind", ["max", "avg"])
def test_pooling(dtype, kind):
    for shape in [(3, 3, 9, 8), (2, 37, 41, 37), (1, 64, 7, 1100)] * 2:
        kernel = pair(2, 3, 4)
        options = {"stride": pair(1, 2, 3), "padding": pair(0, 1), "ceil_mode": random.random() < 0.5}
        # Where windows overlap, max pooling's gradient adds up in the input's dtype.
        if kind == "max" and dtype.itemsize == 2:
            options["stride"] = kernel
        assert_agree(
            lambda x, kernel=kernel, options=options: getattr(plain, kind + "_pool2d_with")(
                x, kernel, options
            ),
            lambda x, kernel=kernel, options=options: getattr(functional, kind + "_pool2d")(
                x, kernel, **options
            ),
            image(shape, dtype),
            what=(shape, kernel, options),
        )


def test_norms(dtype):
    def batch(module, x, *affine):
        return module.batch_norm(x, None, None, *affine, True, 0.1, 1e-5)

    def group(module, x, *affine):
        return module.group_norm(x, 2, *affine, 1e-5)

    def layer(module, x, *affine):
        return module.layer_norm(x, [1100], *affine, 1e-5)

    cases = [
        (layer, (70, 1100), 1100),
        (layer, (3, 200, 1100), 1100),
        (group, (19, 6), 6),
        (batch, (50, 6), 6),
    ]
    cases += [(norm, shape, 6) for norm in (batch, group) for shape in [(45, 6, 7, 7), (2, 6, 40, 41)] * 2]
    for norm, shape, width in cases:
        assert_agree(
            lambda *tensors, norm=norm: norm(plain, *tensors),
            lambda *tensors, norm=norm: norm(functional, *tensors),
            image(shape, dtype) + 3,
            image([width], dtype),
            image([width], dtype),
            what=(norm.__name__, shape),
        )


@pytest.mark.parametrize(("mode", "rows"), [("nearest", []), ("nearest-exact", [1])])
def test_nearest_picks_pytorchs_elements(mode, rows):
    """Halfway between two elements PyTorch's kernels differ. Ours follows the one for small images."""
    for size in range(1, 36):
        x = torch.arange(float(size)).view(1, 1, *rows, size)
        settings = [{"size": [*rows, count]} for count in range(1, 90, 3)]
        settings += [{"scale_factor": [*rows, factor]} for factor in (1.01, 1.1, 1.7, 2, 2.05, 10 / 3)]
        for given in settings:
            ours = plain.interpolate(to_library(x), resize_options(mode=mode, **given))
            assert torch.equal(to_torch(ours), functional.interpolate(x, mode=mode, **given)), (size, given)


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
@pytest.mark.parametrize("antialias", [False, True])
def test_resizing_pictures(mode, antialias):
    torch.manual_seed(0)
    for size, align_corners in itertools.product([(7, 90), (40, 13), (23, 31), (1, 2)], [False, True]):
        given = {"size": size, "mode": mode, "antialias": antialias, "align_corners": align_corners}
        options = resize_options(**given)
        pixels = torch.randint(256, (2, 3, 23, 50), dtype=torch.uint8)
        ours = to_torch(plain.interpolate(to_library(pixels), options))
        assert torch.equal(ours, functional.interpolate(pixels, **given)), given
        assert_agree(
            lambda x, options=options: plain.interpolate(x, options),
            lambda x, given=given: functional.interpolate(x, **given),
            image(pixels.shape, torch.float64, channels_last=align_corners),
            what=given,
        )


def test_fold(dtype):
    options = {"dilation": (1, 2), "padding": (2, 1), "stride": (2, 1)}
    assert_agree(
        lambda x: plain.fold_with(x, (6, 7), (3, 2), options),
        lambda x: functional.fold(x, (6, 7), (3, 2), **options),
        image((2, 18, 28), dtype),
        what="fold",
    )


def test_a_small_network_follows_pytorchs_loss():
    torch.manual_seed(3)
    plain.manual_seed(3)
    layers = [
        (
            plain.nn_conv2d(3, 8, 3, {"padding": 1, "no_bias": True}),
            nn.Conv2d(3, 8, 3, padding=1, bias=False),
        ),
        (plain.nn_batch_norm2d(8, None), nn.BatchNorm2d(8)),
        (plain.nn_relu(), nn.ReLU()),
        (plain.nn_max_pool2d(2, None), nn.MaxPool2d(2)),
        (
            plain.nn_conv2d(8, 8, 3, {"groups": 8, "same_padding": True}),
            nn.Conv2d(8, 8, 3, 1, "same", groups=8),
        ),
        (plain.nn_conv2d(8, 20, 3, {"stride": 2}), nn.Conv2d(8, 20, 3, stride=2)),
        (plain.nn_group_norm(4, 20, None), nn.GroupNorm(4, 20)),
        (plain.nn_silu(), nn.SiLU()),
        (plain.nn_dropout2d(0.1), nn.Dropout2d(0.1)),
        (plain.nn_conv_transpose2d(20, 6, 2, {"stride": 2}), nn.ConvTranspose2d(20, 6, 2, stride=2)),
        (plain.nn_adaptive_avg_pool2d(4), nn.AdaptiveAvgPool2d(4)),
        (plain.nn_flatten(1, -1), nn.Flatten()),
        (plain.nn_linear(96, 3, True), nn.Linear(96, 3)),
    ]
    ours = lib.tensor_nn_sequential((len(layers), ffi.new("tensor_module *[]", [pair[0] for pair in layers])))
    theirs = nn.Sequential(*(pair[1] for pair in layers))
    our_optimizer = plain.optim_sgd(plain.module_parameters(ours), 0.02)
    plain.optim_set(our_optimizer, "momentum", 0.9)
    their_optimizer = torch.optim.SGD(theirs.parameters(), 0.02, momentum=0.9)

    data, losses = torch.Generator().manual_seed(0), []
    for step in range(50):
        y = torch.randint(3, [16], generator=data)
        x = torch.randn(16, 3, 16, 16, generator=data) + functional.one_hot(y, 3)[..., None, None]
        our_loss = plain.cross_entropy(plain.module_forward(ours, to_library(x)), to_library(y))
        their_loss = functional.cross_entropy(theirs(x), y)
        assert plain.item(our_loss) == pytest.approx(their_loss.item(), abs=1e-3), step
        losses.append(their_loss.item())
        plain.optim_zero_grad(our_optimizer)
        their_optimizer.zero_grad()
        plain.backward(our_loss)
        their_loss.backward()
        plain.optim_step(our_optimizer)
        their_optimizer.step()
    assert losses[-1] < losses[0] / 2
