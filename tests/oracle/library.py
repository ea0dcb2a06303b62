"""The library as a shared object, bound with cffi from the header's own declarations.

TENSOR_HEADER and TENSOR_LIBRARY in the environment name the two files; oracle.mk sets them.
"""

import os
import re
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import cffi
import torch


def _declarations(header: Path) -> str:
    """The header after preprocessing, less the standard headers, whose types cffi knows by itself."""
    text = re.sub(r"^\s*#\s*include\s*<.*$", "", header.read_text(), flags=re.MULTILINE)
    command = ["cc", "-E", "-P", "-undef", "-nostdinc", "-x", "c", "-"]
    return subprocess.run(command, input=text, capture_output=True, text=True, check=True).stdout


def _parameter_names(declarations: str) -> dict[str, list[str]]:
    """cffi keeps the types of parameters but not their names, which are PyTorch's keywords."""
    functions = re.findall(r"extern[^;(]*?\btensor_(\w+)\s*\(([^;]*)\)\s*;", declarations)
    return {name: re.findall(r"(\w+)\s*(?:,|$)", parameters) for name, parameters in functions}


_DECLARATIONS = _declarations(Path(os.environ["TENSOR_HEADER"]))
PARAMETERS = _parameter_names(_DECLARATIONS)  # by the function's name without "tensor_"

ffi = cffi.FFI()
ffi.cdef(_DECLARATIONS)
lib = ffi.dlopen(os.path.abspath(os.environ["TENSOR_LIBRARY"]), ffi.RTLD_LAZY)

_NAMES = ["bool", "uint8", "int8", "int16", "int32", "int64", "float16", "bfloat16", "float32", "float64"]
C_DTYPES = {getattr(torch, name): getattr(lib, "TENSOR_" + name.upper()) for name in _NAMES}
TORCH_DTYPES = {value: dtype for dtype, value in C_DTYPES.items()}


class LibraryError(Exception):
    """A call failed in the ordinary way, with this message."""


class BrokenContractError(Exception):
    """A call did something that no call may do, whatever its arguments."""


def raise_pending_error() -> None:
    if message := lib.tensor_error():
        text = ffi.string(message).decode()
        lib.tensor_clear_error()
        raise LibraryError(text)


class Tensor:
    """A handle, which lasts until its scope ends."""

    __slots__ = ("handle",)

    def __init__(self, handle) -> None:
        raise_pending_error()
        if not handle:
            raise BrokenContractError("a call gave NULL without an error")
        self.handle = ffi.cast("tensor_t *", handle)

    @property
    def shape(self) -> tuple[int, ...]:
        return unpack_dims(lib.tensor_shape(self.handle))

    @property
    def ndim(self) -> int:
        return lib.tensor_dim(self.handle)

    @property
    def dtype(self) -> torch.dtype:
        return TORCH_DTYPES[lib.tensor_dtype_of(self.handle)]

    @property
    def requires_grad(self) -> bool:
        return lib.tensor_requires_grad(self.handle)

    def numel(self) -> int:
        return lib.tensor_numel(self.handle)

    def stride(self) -> tuple[int, ...]:
        return unpack_dims(lib.tensor_strides(self.handle))

    def storage_offset(self) -> int:
        return lib.tensor_storage_offset(self.handle)


def unpack_dims(dims) -> tuple[int, ...]:
    return tuple(dims.at[0 : dims.count])


@contextmanager
def scope() -> Iterator[None]:
    """Releases what is made inside, and checks that nothing outlives it."""
    before = lib.tensor_memory_stats(lib.TENSOR_CPU)
    mark = lib.tensor_scope_begin()
    try:
        yield
    finally:
        lib.tensor_scope_end(mark)
    after = lib.tensor_memory_stats(lib.TENSOR_CPU)
    objects, size = after.live_objects - before.live_objects, after.live_bytes - before.live_bytes
    if objects or size:
        raise BrokenContractError(f"leaked {objects} objects and {size} bytes")
