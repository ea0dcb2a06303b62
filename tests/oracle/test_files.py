"""npy and safetensors files agree with NumPy and the safetensors package, in both directions."""

import numpy as np
import pytest
import safetensors.torch
import torch
from exchange import share, to_torch
from library import C_DTYPES, LibraryError, Tensor, ffi, lib

NUMPY_DTYPES = [dtype for dtype in C_DTYPES if dtype != torch.bfloat16]
NAMES = ["layer.0.weight", "", 'a "quoted" \\ name', "line\nbreak\x01", "größe/重み/🙂"]


def layouts(dtype: torch.dtype) -> list[torch.Tensor]:
    values = torch.randn(3, 4, 5, generator=torch.Generator().manual_seed(0)).mul(40)
    block = values > 0 if dtype == torch.bool else values.abs().to(dtype)
    return [block, block.permute(2, 1, 0), block[1:, ::2, 3].expand(2, 2, 2), block[1, 2, 3], block[:, :0]]


def assert_same(got: torch.Tensor, expected: torch.Tensor) -> None:
    torch.testing.assert_close(got, expected, rtol=0, atol=0)


@pytest.mark.parametrize("dtype", NUMPY_DTYPES, ids=str)
def test_numpy_loads_our_npy(dtype, tmp_path):
    path = tmp_path / "ours.npy"
    for tensor in layouts(dtype):
        assert lib.tensor_save_npy(bytes(path), share(tensor).handle)
        assert_same(torch.from_numpy(np.load(path)), tensor)


@pytest.mark.parametrize("version", [1, 2, 3])
@pytest.mark.parametrize("byte_order", "<>")
@pytest.mark.parametrize("dtype", NUMPY_DTYPES, ids=str)
def test_we_load_numpys_npy(dtype, byte_order, version, tmp_path):
    path = tmp_path / "theirs.npy"
    for tensor in layouts(dtype):
        array = tensor.numpy()
        with path.open("wb") as file:
            np.lib.format.write_array(file, array.astype(array.dtype.newbyteorder(byte_order)), (version, 0))
        assert_same(to_torch(Tensor(lib.tensor_load_npy(bytes(path)))), tensor)


@pytest.mark.parametrize("dtype", ["uint16", "complex64", "U3", "datetime64[s]", "i4,f4"])
def test_other_numpy_dtypes_are_refused(dtype, tmp_path):
    path = tmp_path / "other.npy"
    np.save(path, np.zeros(2, dtype))
    with pytest.raises(LibraryError, match=r"other\.npy.*dtype.*not supported"):
        Tensor(lib.tensor_load_npy(bytes(path)))


def checkpoint() -> dict[str, torch.Tensor]:
    return {
        f"{name}{dtype}": tensor
        for dtype in C_DTYPES
        for name, tensor in zip(NAMES, layouts(dtype), strict=True)
    }


def test_safetensors_loads_our_file(tmp_path):
    path = tmp_path / "ours.safetensors"
    tensors = checkpoint()
    ours = lib.tensor_dict_new()
    for name, tensor in tensors.items():
        lib.tensor_dict_set(ours, name.encode(), share(tensor).handle)
    assert lib.tensor_save_safetensors(bytes(path), ours)
    loaded = safetensors.torch.load_file(path)
    assert loaded.keys() == tensors.keys()
    for name, tensor in tensors.items():
        assert_same(loaded[name], tensor)


def test_we_load_safetensors_file(tmp_path):
    path = tmp_path / "theirs.safetensors"
    tensors = {
        name: tensor.clone(memory_format=torch.contiguous_format) for name, tensor in checkpoint().items()
    }
    safetensors.torch.save_file(tensors, path, metadata={"format": "pt", 'a "}': "\\"})
    loaded = lib.tensor_load_safetensors(bytes(path))
    names = {
        ffi.string(lib.tensor_dict_name(loaded, i)).decode() for i in range(lib.tensor_dict_count(loaded))
    }
    assert names == tensors.keys()
    for name, tensor in tensors.items():
        assert_same(to_torch(Tensor(lib.tensor_dict_get(loaded, name.encode()))), tensor)
