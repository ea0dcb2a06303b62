"""Calls the library with Python values, converting each by the C type that the header declares.

    c.sum_dim(t, [0, 1], True)      a Tensor; a failure raises LibraryError

| C parameter                   | Python argument                                             |
|-------------------------------|-------------------------------------------------------------|
| tensor_t *                    | a Tensor, a number (tensor_scalar) or None (TENSOR_NONE)    |
| tensor_list, tensor_dims      | a sequence; an int is one dim and None is no dims           |
| tensor_dtype, tensor_options  | a torch.dtype, an int or None                               |
| an enum                       | the end of a constant's name, such as "floor", or None      |
| a pointer to a struct         | a dict of fields, where None leaves the default             |
| const int64_t *, count        | one sequence for the two                                    |
| tensor_t **, capacity         | nothing: the call returns a tuple                           |
"""

import functools
import types
from collections.abc import Callable, Sequence

import torch
from library import (
    C_DTYPES,
    PARAMETERS,
    BrokenContractError,
    Tensor,
    ffi,
    lib,
    raise_pending_error,
    unpack_dims,
)

MOST_PIECES = 256  # more than any sample is cut into

TENSOR = ffi.typeof("tensor_t *")
TENSORS = ffi.typeof("tensor_t **")
DIMS = ffi.typeof("tensor_dims")
LIST = ffi.typeof("tensor_list")
OPTIONAL = ffi.typeof("tensor_optional")
OPTIONS = ffi.typeof("tensor_options")
MAX_DIMS = dict(DIMS.fields)["at"].type.length


class InexpressibleError(Exception):
    """The library has no call that takes these arguments."""


def require(condition: bool, otherwise: str) -> None:
    if not condition:
        raise InexpressibleError(otherwise)


def _expect(value, kinds: type | types.UnionType, what: str):
    if not isinstance(value, kinds):
        raise InexpressibleError(f"{type(value).__name__} where C takes {what}")
    return value


def _tensor(value):
    if isinstance(value, Tensor):
        return value.handle
    if value is None:
        return lib.tensor_none()
    if isinstance(value, bool):
        return lib.tensor_scalar_bool(value)
    if isinstance(value, int):
        return lib.tensor_scalar_int(_integer(ffi.typeof("int64_t"), value))
    return lib.tensor_scalar(_expect(value, float, "a tensor"))


def _integer(ctype, value) -> int:
    if int(ffi.cast(ctype, _expect(value, int, "an integer"))) != value:
        raise InexpressibleError(f"a number that {ctype.cname} cannot hold")
    return value


def _integers(value) -> list[int]:
    values = [value] if isinstance(value, int) else _expect(value, tuple | list | range, "integers")
    return [_expect(item, int, "an integer") for item in values]


def _dims(value):
    values = [] if value is None else _integers(value)
    if len(values) > MAX_DIMS:
        raise InexpressibleError("more dimensions than tensor_dims holds")
    return (len(values), values)


def _options(value) -> int:
    if isinstance(value, torch.dtype):
        if value not in C_DTYPES:
            raise InexpressibleError("a dtype beyond the ten")
        return C_DTYPES[value]
    return _expect(value or 0, int, "a dtype")


def _enum(ctype, value) -> int:
    if not isinstance(value, str):
        return _expect(value or 0, int, ctype.cname)
    for name, number in ctype.relements.items():
        if name.endswith("_" + value.upper()):
            return number
    raise InexpressibleError(f"no {ctype.cname} for {value!r}")


def _struct(ctype, value, keep: list):
    fields = dict(ctype.fields)
    if isinstance(value, tuple):
        value = dict(zip(fields, value, strict=True))
    given = {name: item for name, item in value.items() if item is not None}
    if unknown := given.keys() - fields.keys():
        raise InexpressibleError(f"{ctype.cname} has no {min(unknown)}")
    return {name: convert(fields[name].type, item, keep) for name, item in given.items()}


def _pointer(ctype, value, keep: list):
    if value is None:
        return ffi.NULL
    if isinstance(value, str):
        keep.append(ffi.new("char[]", value.encode()))
    elif isinstance(value, dict):
        keep.append(ffi.new(ctype, _struct(ctype.item, value, keep)))
    elif ctype.item.kind == "primitive":
        items = [convert(ctype.item, item, keep) for item in _expect(value, tuple | list, "an array")]
        keep.append(ffi.new(ctype.item.cname + "[]", items))
    else:
        raise InexpressibleError(f"{type(value).__name__} where C takes {ctype.cname}")
    return keep[-1]


def convert(ctype, value, keep: list):
    """The C form of one argument. What it points to is added to `keep`."""
    if isinstance(value, ffi.CData):
        return value
    if ctype is TENSOR:
        return _tensor(value)
    if ctype is DIMS:
        return _dims(value)
    if ctype is LIST:
        handles = [_tensor(item) for item in _expect(value, tuple | list, "a list of tensors")]
        keep.append(ffi.new("tensor_t *[]", handles))
        return (len(handles), keep[-1])
    if ctype is OPTIONAL:
        return (False, 0) if value is None else (True, _expect(value, int | float, "a number"))
    if ctype is OPTIONS:
        return _options(value)
    if ctype.kind == "enum":
        return _enum(ctype, value)
    if ctype.kind == "struct":
        return _struct(ctype, value, keep)
    if ctype.kind == "pointer":
        return _pointer(ctype, value, keep)
    if ctype.cname == "double":
        return _expect(value, int | float, "a number")
    if ctype.cname == "_Bool":
        return bool(_expect(value, int, "a bool"))
    return _integer(ctype, value)


def _result(ctype, value):
    if ctype is TENSOR:
        return None if value == lib.tensor_none() else Tensor(value)
    if ctype is DIMS:
        return unpack_dims(value)
    if ctype.kind == "struct":
        return tuple(_result(field.type, getattr(value, name)) for name, field in ctype.fields)
    return value


class Function:
    """One C function. `inputs` are the parameters that a Python caller gives, as (name, type)."""

    def __init__(self, name: str) -> None:
        if name not in PARAMETERS:
            raise InexpressibleError(f"no tensor_{name}")
        self.name = name
        self.address = getattr(lib, "tensor_" + name)
        self.ctype = ffi.typeof(self.address)
        self.parameters = list(zip(PARAMETERS[name], self.ctype.args, strict=False))
        self.inputs = [pair for position, pair in enumerate(self.parameters) if not self._implied(position)]

    def _implied(self, position: int) -> bool:
        name, ctype = self.parameters[position]
        follows_array = position > 0 and self.parameters[position - 1][1].cname in ("int64_t *", "double *")
        return ctype is TENSORS or name == "capacity" or (follows_array and name.endswith("count"))

    def prepare(self, values: Sequence) -> Callable:
        """Converts the arguments, and returns what makes the call."""
        if len(values) != len(self.inputs):
            raise InexpressibleError(f"tensor_{self.name} takes {len(self.inputs)} arguments")
        arguments, keep, pieces, remaining = [], [], None, iter(values)
        for name, ctype in self.parameters:
            if (name, ctype) in self.inputs:
                arguments.append(convert(ctype, next(remaining), keep))
            elif ctype is TENSORS:
                pieces = ffi.new("tensor_t *[]", MOST_PIECES)
                arguments.append(pieces)
            else:
                arguments.append(MOST_PIECES if name == "capacity" else len(arguments[-1] or ()))
        return functools.partial(self._call, arguments, pieces, keep)

    def _call(self, arguments: list, pieces, _keep: list):
        result = self.address(*arguments)
        raise_pending_error()
        if pieces is not None:
            return tuple(_result(TENSOR, piece) for piece in pieces if piece)
        writes_first = self.name.endswith(("_", "_out")) and self.ctype.result is TENSOR
        if writes_first and result != arguments[0]:
            raise BrokenContractError(f"tensor_{self.name} did not return its first argument")
        return _result(self.ctype.result, result)


function = functools.cache(Function)


class Calls:
    """The library's functions in one form: c.add is tensor_add, tensor_add_ or tensor_add_out.

    In the out form, the tensors to write are put before the caller's arguments.
    """

    def __init__(self, suffix: str = "", out: tuple[Tensor, ...] = ()) -> None:
        self.suffix = suffix
        self.out = out

    def resolve(self, name: str) -> tuple[Function, list]:
        """The function in this form, and the arguments that the form itself supplies."""
        target = function(name if name.endswith("_") and not self.out else name + self.suffix)
        takes_struct = self.out and target.inputs[0][1].kind == "struct"
        return target, [self.out] if takes_struct else list(self.out)

    def __getattr__(self, name: str) -> Callable:
        target, leading = self.resolve(name)
        return lambda *values: target.prepare([*leading, *values])()


plain = Calls()
