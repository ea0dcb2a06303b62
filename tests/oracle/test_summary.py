"""A module's summary is PyTorch's repr, with a comment that counts what PyTorch counts."""

import pytest
from calls import plain
from library import ffi, lib
from module_db.trials import BINDINGS
from torch import nn

LAYERS = [
    ("Linear", (300, 20), {"bias": False}),
    ("Embedding", (9, 4), {"padding_idx": -2, "max_norm": 1.5, "norm_type": 1.0}),
    ("Conv1d", (2, 4, 3), {"padding": "same", "padding_mode": "reflect"}),
    ("Conv2d", (4, 8, (3, 5)), {"stride": 2, "padding": 1, "dilation": 2, "groups": 2, "bias": False}),
    ("ConvTranspose2d", (4, 8, 3), {"stride": 2, "padding": (1, 2), "output_padding": 1}),
    ("MaxPool2d", (3,), {"stride": 2, "padding": 1, "ceil_mode": True}),
    ("AvgPool2d", ((2, 3),), {}),
    ("AdaptiveAvgPool2d", ((1, 1),), {}),
    ("BatchNorm1d", (3,), {"momentum": None, "affine": False}),
    ("BatchNorm2d", (3,), {}),
    ("InstanceNorm2d", (3,), {"eps": 0.001}),
    ("LayerNorm", ((4,),), {"bias": False}),
    ("RMSNorm", ((2, 3),), {}),
    ("GroupNorm", (2, 6), {}),
    ("LSTM", (3, 4), {"num_layers": 2, "dropout": 0.25, "bidirectional": True, "proj_size": 2}),
    ("GRU", (3, 4), {"bias": False, "batch_first": True}),
    ("RNNCell", (3, 4), {"nonlinearity": "relu"}),
    ("GELU", (), {"approximate": "tanh"}),
    ("Softplus", (2.0, 10.0), {}),
    ("Hardtanh", (-1.0, 1e16), {}),
    ("PReLU", (3,), {}),
    ("LogSoftmax", (-1,), {}),
    *[("LeakyReLU", (x,), {}) for x in (0.0, 0.1 + 0.2, 1e-4, 9e-5, -123456.75, 1e15, 5e-324, float("inf"))],
]


def summary(module) -> str:
    text = ffi.new("char[]", lib.tensor_module_snprint(ffi.NULL, 0, module) + 1)
    lib.tensor_module_snprint(text, len(text), module)
    return ffi.string(text).decode()


def comment(module: nn.Module) -> str:
    parameters = sum(parameter.numel() for parameter in module.parameters())
    parts = [f"{parameters:,} parameters"] if parameters else []
    for dtype in ("float32", "int64"):
        tensors = [tensor for tensor in module.state_dict().values() if str(tensor.dtype).endswith(dtype)]
        parts += [f"{sum(tensor.nbytes for tensor in tensors):,} bytes of {dtype}"] if tensors else []
    return "  # " + ", ".join(parts) if parts else ""


@pytest.mark.parametrize(("name", "args", "kwargs"), LAYERS, ids=str)
def test_a_layer(name, args, kwargs):
    theirs = getattr(nn, name)(*args, **kwargs)
    assert summary(BINDINGS[name].construct(*args, **kwargs)) == repr(theirs) + comment(theirs)


def test_a_tree():
    inner, outer = (plain.module_new("Sequential", ffi.NULL, ffi.NULL, ffi.NULL) for _ in range(2))
    plain.module_add_module(inner, "0", plain.nn_flatten(1, -1))
    options = {"scale_factor": [2, 1.5], "mode": lib.TENSOR_INTERPOLATE_BILINEAR}
    plain.module_add_module(inner, "1", plain.nn_upsample(ffi.new("tensor_interpolate_options *", options)))
    plain.module_add_module(outer, "0", inner)
    plain.module_add_module(outer, "1", plain.nn_relu())
    upsample = nn.Upsample(scale_factor=(2, 1.5), mode="bilinear")
    assert summary(outer) == repr(nn.Sequential(nn.Sequential(nn.Flatten(), upsample), nn.ReLU()))
