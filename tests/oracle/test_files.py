"""npy and safetensors files agree with NumPy and the safetensors package, in both directions."""

import io

import numpy as np
import pytest
import safetensors.torch
import torch
from calls import plain
from exchange import share, to_torch
from library import C_DTYPES, LibraryError, Tensor, ffi, lib

NUMPY_DTYPES = [dtype for dtype in C_DTYPES if dtype != torch.bfloat16]
NAMES = ["layer.0.weight", "", 'a "quoted" \\ name', "line\nbreak\x01", "größe/重み/🙂"]
METADATA = {"format": "pt", **dict(zip(NAMES, reversed(NAMES), strict=True))}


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
        data = to_torch(plain.save_npy_to_memory(share(tensor))).numpy().tobytes()
        assert_same(torch.from_numpy(np.load(io.BytesIO(data))), tensor)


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
        data = path.read_bytes()
        assert_same(to_torch(Tensor(lib.tensor_load_npy_from_memory(data, len(data)))), tensor)


@pytest.mark.parametrize("dtype", ["uint16", "complex64", "U3", "datetime64[s]", "i4,f4"])
def test_other_numpy_dtypes_are_refused(dtype, tmp_path):
    path = tmp_path / "other.npy"
    np.save(path, np.zeros(2, dtype))
    with pytest.raises(LibraryError, match=r"other\.npy.*dtype.*not supported"):
        Tensor(lib.tensor_load_npy(bytes(path)))


def checkpoint() -> dict[str, torch.Tensor]:
    mapped = {f"large {dtype}": torch.arange(20_001).remainder(101).to(dtype) for dtype in C_DTYPES}
    return mapped | {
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
    for key, text in METADATA.items():
        plain.dict_set_metadata(ours, key, text)
    assert lib.tensor_save_safetensors(bytes(path), ours)
    assert to_torch(plain.save_safetensors_to_memory(ours)).numpy().tobytes() == path.read_bytes()
    with safetensors.safe_open(path, "pt") as file:
        assert file.metadata() == METADATA
    loaded = safetensors.torch.load_file(path)
    assert loaded.keys() == tensors.keys()
    for name, tensor in tensors.items():
        assert_same(loaded[name], tensor)


@pytest.mark.parametrize("way", ["file", "memory", "blob"])
def test_we_load_safetensors_file(way, tmp_path):
    path = tmp_path / "theirs.safetensors"
    tensors = {
        name: tensor.clone(memory_format=torch.contiguous_format) for name, tensor in checkpoint().items()
    }
    safetensors.torch.save_file(tensors, path, metadata=METADATA)
    data = path.read_bytes()
    if way == "file":
        loaded = lib.tensor_load_safetensors(bytes(path))
    else:
        loaded = getattr(lib, f"tensor_load_safetensors_from_{way}")(data, len(data))
    keys = [lib.tensor_dict_metadata_key(loaded, i) for i in range(lib.tensor_dict_metadata_count(loaded))]
    assert {
        ffi.string(key).decode(): ffi.string(lib.tensor_dict_get_metadata(loaded, key)).decode()
        for key in keys
    } == METADATA
    names = {
        ffi.string(lib.tensor_dict_name(loaded, i)).decode() for i in range(lib.tensor_dict_count(loaded))
    }
    assert names == tensors.keys()
    for name, tensor in tensors.items():
        assert_same(to_torch(Tensor(lib.tensor_dict_get(loaded, name.encode()))), tensor)


@pytest.mark.parametrize("dtype", [torch.uint16, torch.complex64, torch.float8_e4m3fn], ids=str)
def test_other_safetensors_dtypes_are_refused(dtype, tmp_path):
    path = tmp_path / "other.safetensors"
    safetensors.torch.save_file({"w": torch.zeros(2, dtype=dtype)}, path)
    with pytest.raises(LibraryError, match=r'other\.safetensors.*"w" has the dtype.*not supported'):
        plain.load_safetensors(str(path))


@pytest.mark.parametrize("load", [plain.load_npy, plain.load_safetensors], ids=["npy", "safetensors"])
@pytest.mark.parametrize(
    ("save", "kind"),
    [
        (lambda file: torch.save({"w": torch.ones(2)}, file), "PyTorch checkpoint"),
        (
            lambda file: torch.save(torch.ones(2), file, _use_new_zipfile_serialization=False),
            "PyTorch checkpoint",
        ),
        (lambda file: np.savez(file, np.ones(2)), "an .npz archive"),
        (lambda file: np.savez_compressed(file, w=np.ones(2)), "an .npz archive"),
    ],
)
def test_their_other_formats_are_named(load, save, kind, tmp_path):
    path = tmp_path / "model"
    with path.open("wb") as file:
        save(file)
    with pytest.raises(LibraryError, match=kind):
        load(str(path))


@pytest.mark.parametrize("assign", [False, True])
def test_a_tied_model_crosses_in_both_directions(assign, tmp_path):
    path = tmp_path / "tied.safetensors"
    theirs = torch.nn.Sequential(torch.nn.Embedding(900, 8), torch.nn.Linear(8, 900))
    theirs[1].weight = theirs[0].weight
    safetensors.torch.save_model(theirs, path)
    assert len(safetensors.torch.load_file(path)) == 2

    ours = plain.module_new("Net", ffi.NULL, ffi.NULL, ffi.NULL)
    head = plain.nn_linear(8, 900, True)
    plain.module_add_module(ours, "0", plain.nn_embedding(900, 8, None))
    plain.module_add_module(ours, "1", head)
    plain.module_register_parameter(head, "weight", plain.module_get(ours, "0.weight"))
    assert plain.module_load_state_dict_with(
        ours, plain.load_safetensors(str(path)), True, {"assign": assign}
    )
    assert_same(to_torch(plain.module_get(head, "weight")), theirs[1].weight.detach())

    plain.nn_init_ones_(plain.module_get(head, "weight"))
    assert plain.save_safetensors(str(path), plain.module_state_dict(ours))
    theirs.load_state_dict(safetensors.torch.load_file(path))
    assert_same(theirs[0].weight.detach(), torch.ones(900, 8))
