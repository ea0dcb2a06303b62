"""Memory crosses to and from NumPy and PyTorch without a copy."""

import os
import subprocess
import sys
import weakref
from pathlib import Path

import numpy as np
import pytest
import torch
from exchange import _capsule_pointer, _new_capsule, _rename_capsule, borrow, share
from library import C_DTYPES, LibraryError, Tensor, ffi, lib, raise_pending_error

EXAMPLE = Path(__file__).parents[2] / "examples" / "dlpack"
LEGACY_OFFERED, LEGACY_TAKEN = b"dltensor", b"used_dltensor"


@pytest.mark.parametrize("dtype", C_DTYPES, ids=str)
def test_a_view_crosses_both_ways(dtype):
    view = torch.ones(4, 6, dtype=dtype).T[1::2, 1:]
    ours = share(view)
    assert (ours.dtype, ours.shape, ours.stride()) == (dtype, view.shape, view.stride())
    back = borrow(ours)
    assert (back.dtype, back.data_ptr(), back.stride()) == (dtype, view.data_ptr(), view.stride())
    lib.tensor_zero_(ours.handle)
    assert not view.any()


def test_the_legacy_struct_crosses_both_ways():
    original = torch.arange(6.0).reshape(2, 3).T
    capsule = torch.utils.dlpack.to_dlpack(original)
    ours = Tensor(
        lib.tensor_from_dlpack_legacy(ffi.cast("void *", _capsule_pointer(capsule, LEGACY_OFFERED)))
    )
    _rename_capsule(capsule, LEGACY_TAKEN)
    address = int(ffi.cast("uintptr_t", lib.tensor_to_dlpack_legacy(ours.handle)))
    back = torch.from_dlpack(_new_capsule(address, LEGACY_OFFERED, None))
    assert back.data_ptr() == original.data_ptr()
    assert torch.equal(back, original)


def test_an_array_lives_exactly_as_long_as_it_is_borrowed():
    array = np.arange(3.0)
    alive = weakref.ref(array)
    ours = share(array)
    del array
    assert alive() is not None
    lib.tensor_release(ours.handle)
    assert alive() is None


def test_a_read_only_array_refuses_writes():
    array = np.ones(3)
    array.flags.writeable = False
    lib.tensor_zero_(share(array).handle)
    with pytest.raises(LibraryError, match="read-only"):
        raise_pending_error()
    assert array.all()


@pytest.mark.parametrize(
    ("array", "cause"), [(np.arange(3)[::-1], "negative stride"), (np.ones(2, np.complex64), "no dtype")]
)
def test_what_cannot_be_shared_is_refused(array, cause):
    with pytest.raises(LibraryError, match=cause):
        share(array)


@pytest.mark.parametrize("order", [("dlpack.h", "tensor.h"), ("tensor.h", "dlpack.h")])
@pytest.mark.parametrize("language", ["c", "c++"])
def test_the_header_goes_with_dlpack_h(language, order):
    folders = [Path(os.environ["TENSOR_HEADER"]).parent, Path(sys.prefix) / "include" / "ATen"]
    source = "".join(f'#include "{name}"\n' for name in order)
    source += "typedef DLManagedTensorVersioned Managed;\n"
    source += "int rank(Managed *m) { return tensor_to_dlpack(tensor_from_dlpack(m))->dl_tensor.ndim; }\n"
    command = [
        "cc",
        "-fsyntax-only",
        "-Wall",
        "-Werror",
        *(f"-iquote{f}" for f in folders),
        "-x",
        language,
        "-",
    ]
    subprocess.run(command, input=source, text=True, check=True)


def test_the_example(tmp_path):
    header, library = Path(os.environ["TENSOR_HEADER"]), Path(os.environ["TENSOR_LIBRARY"]).resolve()
    built = tmp_path / "libcolumns.so"
    # The library under test stands in for the implementation, which would take long to compile again.
    flags = ["-shared", "-fPIC", "-DTENSOR_IMPLEMENTED", f"-I{header.parent}"]
    subprocess.run(["cc", *flags, EXAMPLE / "columns.c", library, "-o", built], check=True)
    output = subprocess.check_output([sys.executable, EXAMPLE / "share.py", built], text=True)
    assert output.splitlines() == [
        "C wrote to a NumPy array: [[-1.0, -1.0], [1.0, 1.0]]",
        "C wrote to a PyTorch view: [[-1.0, 7.0, 1.0], [1.0, 7.0, -1.0]]",
        "NumPy sees what PyTorch wrote to C's memory: [[0, 0, 0], [2, 4, 6], [3, 6, 9]]",
    ]
