"""Tensors crossing between PyTorch and the library, by DLPack."""

import ctypes

import torch
from library import Tensor, ffi, lib, raise_pending_error

# DLPack's Python protocol: the struct travels in a capsule, which its taker renames.
OFFERED, TAKEN = b"dltensor_versioned", b"used_dltensor_versioned"


def _capsule_call(name: str, result, *parameters):
    return ctypes.PYFUNCTYPE(result, *parameters)((name, ctypes.pythonapi))


_new_capsule = _capsule_call(
    "PyCapsule_New", ctypes.py_object, ctypes.c_void_p, ctypes.c_char_p, ctypes.c_void_p
)
_capsule_pointer = _capsule_call("PyCapsule_GetPointer", ctypes.c_void_p, ctypes.py_object, ctypes.c_char_p)
_rename_capsule = _capsule_call("PyCapsule_SetName", ctypes.c_int, ctypes.py_object, ctypes.c_char_p)


def share(tensor: torch.Tensor) -> Tensor:
    """The library's tensor over the same memory."""
    capsule = tensor.__dlpack__(max_version=(1, 0))
    result = Tensor(lib.tensor_from_dlpack(ffi.cast("void *", _capsule_pointer(capsule, OFFERED))))
    _rename_capsule(capsule, TAKEN)
    return result


def borrow(tensor: Tensor) -> torch.Tensor:
    """PyTorch's tensor over the same memory, which it keeps alive."""
    managed = lib.tensor_to_dlpack(tensor.handle)
    raise_pending_error()
    return torch.from_dlpack(_new_capsule(int(ffi.cast("uintptr_t", managed)), OFFERED, None))


def to_library(tensor: torch.Tensor) -> Tensor:
    """A copy, as a leaf that requires gradients if `tensor` does."""
    result = share(tensor.detach().clone())
    if tensor.requires_grad:
        return Tensor(lib.tensor_requires_grad_(result.handle, True))
    return result


def to_torch(tensor: Tensor) -> torch.Tensor:
    """A copy, which may outlive the scope without counting as a leak."""
    return borrow(tensor).clone()
