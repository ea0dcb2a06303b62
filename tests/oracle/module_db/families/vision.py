"""Convolution, pooling, normalisation and activations."""

from bindings.convolution import adaptive_size, padding_options
from calls import require

from module_db.binding import bind


def _out_of_place(given: dict) -> dict:
    """No layer works in place, and the result is the same without."""
    return given | {"inplace": False} if "inplace" in given else given


def _gelu(given: dict) -> dict:
    return {"approximate_tanh": given["approximate"] == "tanh"}


def _convolution(given: dict) -> dict:
    mode = given["padding_mode"].replace("zeros", "constant")
    return given | {"padding": 0, "padding_mode": mode} | padding_options(given["padding"])


def _batch_norm(given: dict) -> dict:
    require(given["eps"] != 0, "an eps of 0, which stands for the default")
    rest = {name: value for name, value in given.items() if name != "momentum"}
    return given if given["momentum"] is not None else rest | {"cumulative": True}


def _max_pool(given: dict) -> dict:
    require(not given["return_indices"], "return_indices, which only the functions have")
    return given


def _adaptive_pool(given: dict) -> dict:
    return given | {"output_size": adaptive_size(given["output_size"])}


bind(
    """CELU ELU GLU Hardshrink Hardswish Hardtanh LeakyReLU LogSoftmax Mish PReLU ReLU ReLU6 SELU SiLU Softmax
    Softmin Softplus Softshrink Threshold""",
    _out_of_place,
)
bind("LogSigmoid Sigmoid Softsign Tanh Tanhshrink", lambda _given: {})
bind("GELU", _gelu)
bind("Conv1d Conv2d", _convolution)
bind("ConvTranspose1d ConvTranspose2d AvgPool1d AvgPool2d")
bind("MaxPool1d MaxPool2d", _max_pool)
bind("AdaptiveAvgPool1d AdaptiveAvgPool2d AdaptiveMaxPool1d AdaptiveMaxPool2d", _adaptive_pool)
bind("BatchNorm1d BatchNorm2d", _batch_norm)
bind("InstanceNorm1d InstanceNorm2d GroupNorm LayerNorm RMSNorm")
