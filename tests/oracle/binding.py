"""How an OpInfo entry becomes a C call. The files in bindings/ use `derive` and `bind`.

An entry is named as OpInfo names it, with F. for nn.functional. "div" stands for all its variants, and
"div.floor_rounding" for that one.
"""

import dataclasses
import functools
import inspect
import re
from collections.abc import Callable
from pathlib import Path

from calls import OPTIONS, Calls, InexpressibleError, convert
from library import PARAMETERS, lib


@dataclasses.dataclass
class Binding:
    """`call` takes a Calls and then PyTorch's arguments. The fields after `family` are traits."""

    call: Callable
    functions: list[str]  # the C functions that it reaches, without "tensor_"
    family: str  # the file in bindings/ that has it
    ordered: bool = False  # a copy has PyTorch's strides; always so for elementwise ops and for views
    seeded: bool = False  # both sides are seeded before each call
    values: bool = True  # False where PyTorch leaves the values open, as in empty
    # Where ties leave a result open: maps (results, *args, **kwargs), all in PyTorch, to what is defined.
    canonical: Callable | None = None


BINDINGS: dict[str, Binding] = {}
TRAITS = {field.name for field in dataclasses.fields(Binding)} - {"call", "functions", "family"}

# PyTorch's keyword, and the names that a C parameter may have for it.
SYNONYMS = {"dim": ["dims"], "dims": ["dim"], "other": ["b"], "size": ["shape"]}
CREATION_KEYWORDS = ("dtype", "device", "requires_grad", "layout", "pin_memory")


def short_name(name: str) -> str:
    return name.replace("nn.functional.", "F.")


def stem_of(name: str) -> str:
    """What the naming rules call an entry in C, after "tensor_"."""
    return re.sub(r"^(F|special)\.", "", name).replace("linalg.", "linalg_").split(".")[0]


def find(op) -> Binding | None:
    return BINDINGS.get(short_name(op.full_name)) or BINDINGS.get(short_name(op.name))


def creation_options(dtype=None, device=None, requires_grad=False, layout=None, pin_memory=False) -> int:
    """The keywords of a factory, as tensor_options."""
    if str(device or "cpu") != "cpu" or str(layout or "torch.strided") != "torch.strided":
        raise InexpressibleError("another device or layout")
    flags = (lib.TENSOR_REQUIRES_GRAD if requires_grad else 0) | (lib.TENSOR_PINNED if pin_memory else 0)
    return convert(OPTIONS, dtype, []) | flags


def _is_options_struct(ctype) -> bool:
    return ctype.kind == "pointer" and ctype.item.cname.endswith("_options") and ctype.item.kind == "struct"


def _place(name: str, value, slots: list[str]) -> tuple[str, object] | None:
    """The parameter or field that takes a keyword, and the value that it takes."""
    for slot in [name, *SYNONYMS.get(name, ())]:
        if slot in slots:
            return slot, value
    return ("no_" + name, not value) if "no_" + name in slots else None


def _arrange(inputs: list, args: tuple, kwargs: dict, defaults: dict) -> list:
    """PyTorch's arguments, in the order of C's parameters. An options struct continues that order."""
    has_struct = bool(inputs) and _is_options_struct(inputs[-1][1])
    parameters = [name for name, _ in (inputs[:-1] if has_struct else inputs)]
    fields = [name for name, _ in inputs[-1][1].item.fields] if has_struct else []
    slots = parameters + fields
    if any(value is not None for value in args[len(slots) :]):
        raise InexpressibleError("too many arguments")
    given = dict(zip(slots, args, strict=False))
    if ("options", OPTIONS) in inputs and "options" not in given:
        factory = {key: kwargs[key] for key in CREATION_KEYWORDS if key in kwargs}
        kwargs = {key: value for key, value in kwargs.items() if key not in factory}
        given["options"] = creation_options(**factory)
    for name, value in kwargs.items():
        if placed := _place(name, value, slots):
            given[placed[0]] = placed[1]
        elif value is not None and not (name in defaults and value == defaults[name]):
            raise InexpressibleError(f"no place for {name}")
    for name, value in defaults.items():
        if (placed := _place(name, value, slots)) and given.get(placed[0]) is None:
            given[placed[0]] = placed[1]
    if missing := [name for name in parameters if name not in given]:
        raise InexpressibleError(f"no value for {missing[0]}")
    struct = [{name: given[name] for name in fields if name in given}] if has_struct else []
    return [given[name] for name in parameters] + struct


@functools.cache
def overloads(stem: str) -> list[str]:
    """The functions that the naming rules make of one name: the simplest first, and _int before its twin."""
    names = [name for name in PARAMETERS if re.fullmatch(stem + r"(_dims?|_int|_with)*", name)]
    return sorted(names, key=lambda name: ("_with" in name, len(PARAMETERS[name]), "_int" not in name, name))


def call_first_fit(c: Calls, names: list[str], args: tuple, kwargs: dict, defaults: dict):
    refusal = InexpressibleError("no such function")
    for name in names:
        try:
            target, leading = c.resolve(name)
            values = _arrange(target.inputs[len(leading) :], args, kwargs, defaults)
            call = target.prepare(leading + values)
        except InexpressibleError as error:
            refusal = error
        else:
            return call()
    raise refusal


def derive(names: str, stem: str | None = None, **settings) -> None:
    """Binds entries to the first of tensor_<stem>'s overloads that takes their arguments.

    The stem is by default the entry's own name. `settings` are traits, and PyTorch's defaults by keyword.
    """
    traits = {key: value for key, value in settings.items() if key in TRAITS}
    defaults = {key: value for key, value in settings.items() if key not in TRAITS}
    family = Path(inspect.currentframe().f_back.f_code.co_filename).stem
    for name in names.split():
        functions = overloads(stem or stem_of(name))

        def call(c: Calls, *args, _functions=functions, **kwargs):
            return call_first_fit(c, _functions, args, kwargs, defaults)

        BINDINGS[name] = Binding(call, functions, family, **traits)


def bind(names: str, call: Callable | None = None, functions: str = "", **traits):
    """Binds entries to a function of a Calls and PyTorch's arguments. Also serves as a decorator.

    `functions` names the C functions that it reaches, if its text does not have them as c.name.
    """
    if call is None:
        return lambda decorated: bind(names, decorated, functions, **traits)
    signature = inspect.signature(call)

    def checked(c: Calls, *args, **kwargs):
        try:
            signature.bind(c, *args, **kwargs)
        except TypeError as error:
            raise InexpressibleError(str(error)) from None
        return call(c, *args, **kwargs)

    mentioned = functions.split() or re.findall(r"\bc\.(\w+)", inspect.getsource(call))
    reached = [function for function in dict.fromkeys(mentioned) if function in PARAMETERS]
    for name in names.split():
        BINDINGS[name] = Binding(checked, reached, Path(inspect.getfile(call)).stem, **traits)
    return call
