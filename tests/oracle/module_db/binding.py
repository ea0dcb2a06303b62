"""How a class of torch.nn becomes C calls. The files in families/ use `bind` and `bind_function`.

bind("Linear")  # tensor_nn_linear, and tensor_module_forward
bind("Conv2d", adapt=lambda given: given | {"stride": pair(given["stride"])})
bind("GRUCell", forward=lambda cell, input, hx=None: plain.nn_gru_cell_forward(cell, input, hx))
bind_function("L1Loss", lambda given, input, target: plain.l1_loss_with(input, target, given["reduction"]))
"""

import dataclasses
import functools
import inspect
from collections.abc import Callable
from pathlib import Path

from calls import InexpressibleError, function, plain, require
from library import PARAMETERS
from torch import nn

FACTORY_KEYWORDS = ("device", "dtype")  # the judge casts the module itself


@dataclasses.dataclass
class Binding:
    construct: Callable  # takes the constructor's arguments
    forward: Callable  # takes what `construct` made, and then the forward's arguments
    family: str
    is_module: bool = True  # or else `construct` makes only settings, and there is no state to compare


BINDINGS: dict[str, Binding] = {}


def _fitted(call: Callable) -> Callable:
    """Arguments that `call` has no place for are inexpressible."""

    def checked(*args, **kwargs):
        try:
            inspect.signature(call).bind(*args, **kwargs)
        except TypeError as error:
            raise InexpressibleError(str(error)) from None
        return call(*args, **kwargs)

    return checked


def _defaults(name: str) -> dict:
    parameters = inspect.signature(getattr(nn, name)).parameters.values()
    return {p.name: p.default for p in parameters if p.default is not p.empty}


def _by_name(name: str, *args, **kwargs) -> dict:
    """All the constructor's arguments in its own order, the defaults included."""
    bound = inspect.signature(getattr(nn, name)).bind(*args, **kwargs)
    bound.apply_defaults()
    return {key: value for key, value in bound.arguments.items() if key not in FACTORY_KEYWORDS}


def make(stem: str, given: dict, defaults: dict):
    """Calls tensor_<stem>. A parameter takes the argument of its name, or else the next that has no place.

    A field of its options takes the argument of its name, and no_bias the opposite of bias. Any other
    argument must have its default.
    """
    inputs, left = function(stem).inputs, dict(given)
    has_struct = bool(inputs) and inputs[-1][1].kind == "pointer" and inputs[-1][0] == "options"
    parameters = [name for name, _ in (inputs[:-1] if has_struct else inputs)]
    options = {}
    for field, _ in inputs[-1][1].item.fields if has_struct else []:
        if field in left:
            options[field] = left.pop(field)
            require(options[field] is not None or defaults.get(field) is None, f"no place for {field}=None")
        elif field.startswith("no_") and field[3:] in left:
            options[field] = not left.pop(field[3:])
    named = {name: left.pop(name) for name in parameters if name in left}
    require(len(named) + len(left) >= len(parameters), f"too few arguments for tensor_{stem}")
    values = [named[name] if name in named else left.pop(next(iter(left))) for name in parameters]
    for name, value in left.items():
        require(name in defaults and value == defaults[name], f"no place for {name}")
    return getattr(plain, stem)(*values, *([options] if has_struct else []))


def _construct(name: str, adapt: Callable, /, *args, **kwargs):
    stems = [stem for stem in PARAMETERS if stem.replace("_", "") == "nn" + name.lower()]
    require(bool(stems), f"no constructor for {name}")
    return make(stems[0], adapt(_by_name(name, *args, **kwargs)), _defaults(name))


def _forward(module, input):
    return plain.module_forward(module, input)


def _calling_family() -> str:
    return Path(inspect.currentframe().f_back.f_back.f_code.co_filename).stem


def bind(names: str, adapt: Callable = dict, construct: Callable | None = None, forward=_forward) -> None:
    """Binds classes to the constructors that the naming rules give them.

    `adapt` rewrites the dict of PyTorch's arguments on its way to `make`. `construct` replaces both: it takes
    the arguments as the sample has them. `forward` returns a tensor, or a tuple of them in PyTorch's order.
    """
    for name in names.split():
        constructor = _fitted(construct) if construct else functools.partial(_construct, name, adapt)
        BINDINGS[name] = Binding(constructor, _fitted(forward), _calling_family())


def bind_function(names: str, forward: Callable) -> None:
    """For a class that is only a function in C. `forward` gets the dict of the constructor's arguments."""
    for name in names.split():
        BINDINGS[name] = Binding(
            functools.partial(_by_name, name), _fitted(forward), _calling_family(), False
        )
