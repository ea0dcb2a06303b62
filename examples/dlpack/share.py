"""Shares memory between C, NumPy and PyTorch, in both directions and without a copy.

columns.c says how to build the library and run this.
"""

import sys
from collections.abc import Callable
from ctypes import CDLL, c_bool, c_char_p, c_int64, c_void_p, py_object, pythonapi
from typing import Any

import numpy as np
import torch
import torch.utils.dlpack

# A capsule keeps a pointer to its name, so the names must outlive it.
OFFERED = b"dltensor_versioned"
TAKEN = b"used_dltensor_versioned"
CPU = (1, 0)


def bind(library: CDLL, name: str, result: Any, *arguments: Any) -> Callable[..., Any]:
    function = library[name]
    function.restype, function.argtypes = result, arguments
    return function


capsule_new = bind(pythonapi, "PyCapsule_New", py_object, c_void_p, c_char_p, c_void_p)
capsule_pointer = bind(pythonapi, "PyCapsule_GetPointer", c_void_p, py_object, c_char_p)
capsule_rename = bind(pythonapi, "PyCapsule_SetName", None, py_object, c_char_p)

columns = CDLL(sys.argv[1])
error = bind(columns, "tensor_error", c_char_p)
clear_error = bind(columns, "tensor_clear_error", None)
release = bind(columns, "tensor_release", None, c_void_p)
from_dlpack = bind(columns, "tensor_from_dlpack", c_void_p, c_void_p)
to_dlpack = bind(columns, "tensor_to_dlpack", c_void_p, c_void_p)
standardize = bind(columns, "standardize", c_bool, c_void_p)
times_table = bind(columns, "times_table", c_void_p, c_int64)


def checked(result: int | None) -> int:
    """Turns a failed call into an exception."""
    if not result:
        message = error().decode()
        clear_error()
        raise RuntimeError(message)
    return result


class Tensor:
    """Owns a tensor_t handle, and offers its memory to any library that speaks DLPack."""

    def __init__(self, handle: int) -> None:
        self.handle = handle

    @classmethod
    def over(cls, array: Any) -> "Tensor":
        capsule = array.__dlpack__(max_version=(1, 0))
        handle = checked(from_dlpack(capsule_pointer(capsule, OFFERED)))
        capsule_rename(capsule, TAKEN)  # tells the capsule that C now calls the deleter
        return cls(handle)

    def __dlpack__(self, **_: object) -> object:
        # from_dlpack takes the capsule at once; one that might go unused would need a destructor.
        return capsule_new(checked(to_dlpack(self.handle)), OFFERED, None)

    def __dlpack_device__(self) -> tuple[int, int]:
        return CPU

    def __del__(self) -> None:
        release(self.handle)


def standardize_in_c(array: Any) -> None:
    table = Tensor.over(array)
    checked(standardize(table.handle))


def main() -> None:
    heights = np.array([[150.0, 1.0], [170.0, 3.0]])
    standardize_in_c(heights)
    print("C wrote to a NumPy array:", heights.tolist())

    scores = torch.tensor([[1.0, 7.0, 40.0], [5.0, 7.0, 20.0]])
    standardize_in_c(scores[:, ::2])
    print("C wrote to a PyTorch view:", scores.tolist())

    table: Any = Tensor(checked(times_table(3)))
    in_numpy = np.from_dlpack(table)
    in_torch = torch.utils.dlpack.from_dlpack(table)
    del table  # the two borrowers keep the memory alive
    in_torch[0] = 0
    print("NumPy sees what PyTorch wrote to C's memory:", in_numpy.tolist())


if __name__ == "__main__":
    main()
