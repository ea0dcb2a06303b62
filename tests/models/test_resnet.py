"""examples/resnet against the same network written with PyTorch's functions, on the published weights."""

import os
import subprocess
from pathlib import Path

import numpy as np
import pytest
import torch
from PIL import Image
from safetensors.torch import load_file, save_file
from torch.nn import functional

PROGRAM = Path(os.environ["BUILD"], "examples", "resnet")
PUBLISHED = Path(os.environ["MODELS"], "resnet18")
MEAN, DEVIATION = torch.tensor([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]])[..., None, None]


def network(state: dict, x: torch.Tensor) -> torch.Tensor:
    def normed(x, conv, norm, stride):
        weight = state[f"{conv}.weight"]
        x = functional.conv2d(x, weight, None, stride, weight.shape[-1] // 2)
        names = ("running_mean", "running_var", "weight", "bias")
        return functional.batch_norm(x, *(state[f"{norm}.{name}"] for name in names))

    x = functional.max_pool2d(normed(x, "conv1", "bn1", 2).relu(), 3, 2, 1)
    for block in (f"layer{stage}.{number}." for stage in range(1, 5) for number in range(2)):
        halves = block + "downsample.0.weight" in state
        y = normed(x, block + "conv1", block + "bn1", 1 + halves).relu()
        y = normed(y, block + "conv2", block + "bn2", 1)
        x = (y + (normed(x, block + "downsample.0", block + "downsample.1", 2) if halves else x)).relu()
    return functional.linear(x.mean((2, 3)), state["fc.weight"], state["fc.bias"])


def prepared(path: Path, by_pillow: bool = False) -> torch.Tensor:
    """timm's steps. timm scales with Pillow, and torchvision scales a tensor with interpolate."""
    picture = Image.open(path).convert("RGB")
    width, height = (235 * side // min(picture.size) for side in picture.size)
    if by_pillow:
        picture = picture.resize((width, height), Image.Resampling.BICUBIC)
    pixels = torch.from_numpy(np.array(picture)).permute(2, 0, 1)[None]
    pixels = functional.interpolate(pixels, (height, width), mode="bicubic", antialias=True)
    top, left = (round((side - 224) / 2) for side in (height, width))
    return (pixels[..., top : top + 224, left : left + 224] / 255 - MEAN) / DEVIATION


def scene(width: int, height: int) -> Image.Image:
    """Coloured clouds with detail at several scales."""
    torch.manual_seed(width)
    layers = (
        functional.interpolate(torch.randn(1, 3, n, n), (height, width), mode="bicubic") for n in (3, 9, 40)
    )
    return Image.fromarray((sum(layers)[0].sigmoid() * 255).byte().permute(1, 2, 0).numpy())


def run(*arguments) -> subprocess.CompletedProcess:
    return subprocess.run([PROGRAM, *map(str, arguments)], input="", capture_output=True, text=True)


def logits_of(pictures: list[Path], *options, folder: Path = PUBLISHED) -> np.ndarray:
    saved = pictures[0].with_name("logits.npy")
    finished = run("--save-logits", saved, *options, folder, *pictures)
    assert finished.returncode == 0, finished.stderr
    return np.load(saved)


def refusal(*arguments, status: int = 1) -> str:
    finished = run(*arguments)
    assert (finished.returncode, finished.stdout) == (status, "")
    return finished.stderr


@pytest.fixture(scope="module")
def state():
    return load_file(PUBLISHED / "model.safetensors")


@pytest.fixture
def picture(tmp_path):
    scene(400, 301).save(tmp_path / "scene.png")
    return tmp_path / "scene.png"


def test_logits_for_every_kind_of_png(state, tmp_path):
    kinds = {
        "RGB": (640, 427),
        "RGBA": (235, 500),
        "L": (100, 77),
        "LA": (300, 300),
        "P": (1, 1),
        "1": (250, 240),
    }
    paths = [tmp_path / f"{mode}.png" for mode in kinds]
    for path, (mode, size) in zip(paths, kinds.items(), strict=True):
        picture = scene(*size).convert(mode)
        if mode.endswith("A"):
            picture.putalpha(100)
        picture.save(path)
    expected = network(state, torch.cat([*map(prepared, paths)]))
    np.testing.assert_allclose(logits_of(paths), expected, rtol=0, atol=1e-3)


def test_jpegs_are_near_to_what_pillow_makes_of_them(state, tmp_path):
    """Decoders and scalers round differently, by a level in some pixels."""
    kinds = [("RGB", False), ("RGB", True), ("L", False), ("CMYK", False)]
    paths = [tmp_path / f"{number}.jpg" for number in range(len(kinds))]
    for path, (mode, progressive) in zip(paths, kinds, strict=True):
        scene(640, 427).convert(mode).save(path, progressive=progressive)
    expected = network(state, torch.cat([prepared(path, by_pillow=True) for path in paths]))
    np.testing.assert_allclose(logits_of(paths), expected, rtol=0, atol=0.1)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16"])
def test_16_bits_are_as_near_to_float32_as_pytorchs(dtype, state, picture):
    x, narrow = prepared(picture), getattr(torch, dtype)
    expected = network(state, x).numpy()
    theirs = (
        network({name: tensor.to(narrow) for name, tensor in state.items()}, x.to(narrow)).float().numpy()
    )
    assert np.std(logits_of([picture], "--dtype", dtype) - expected) < 2 * np.std(theirs - expected)


def test_16_bits_take_about_half_the_memory_at_its_peak(picture, peak_memory):
    full, *halves = (
        peak_memory([PROGRAM, "--dtype", dtype, PUBLISHED, picture])
        for dtype in ("float32", "bfloat16", "float16")
    )
    assert max(halves) < 0.6 * full


def test_a_fine_tuned_model_with_labels_from_windows(state, picture, tmp_path):
    tuned = state | {name: state[name][:3].clone() for name in ("fc.weight", "fc.bias")}
    save_file(tuned, tmp_path / "model.safetensors")
    names = ["tench", "poisson doré", "white shark"]
    (tmp_path / "labels.txt").write_bytes("\r\n".join([*names, "", ""]).encode("utf-8-sig"))
    lines = run("--labels", tmp_path / "labels.txt", tmp_path, picture).stdout.splitlines()
    chances, numbers = network(tuned, prepared(picture))[0].softmax(0).sort(descending=True)
    printed = [line.split(maxsplit=2) for line in lines[1:]]
    assert lines[0] == str(picture)
    assert [row[1:] for row in printed] == [[str(number), names[number]] for number in numbers.tolist()]
    assert [float(row[0].rstrip("%")) for row in printed] == pytest.approx((100 * chances).tolist(), abs=0.05)
    assert "has 3 lines, but the model has 1000" in refusal(
        "--labels", tmp_path / "labels.txt", PUBLISHED, picture
    )


def test_bad_pictures_are_named_and_the_rest_go_on(picture, tmp_path):
    (tmp_path / "text.png").write_text("not a picture")
    Image.new("L", (5100, 100)).save(tmp_path / "long.png")
    for suffix in ("jpg", "png", "bmp"):
        cut = tmp_path / f"cut.{suffix}"
        scene(300, 300).save(cut)
        cut.write_bytes(cut.read_bytes()[: cut.stat().st_size // 2])
    (tmp_path / "album").mkdir()
    causes = {"missing.png": "No such file", "long.png": "5100 by 100"}
    causes |= {"album": "Is a directory", "/dev/stdin": "it is a pipe"}
    causes |= dict.fromkeys(["text.png", "cut.jpg", "cut.png", "cut.bmp"], "cannot decode")
    finished = run(
        "--save-logits", tmp_path / "logits.npy", PUBLISHED, *(tmp_path / name for name in causes), picture
    )
    assert (finished.returncode, finished.stdout.splitlines()[0]) == (1, str(picture))
    for line, (name, cause) in zip(finished.stderr.splitlines(), causes.items(), strict=True):
        assert name in line
        assert cause in line
    assert np.isnan(np.load(tmp_path / "logits.npy")).all(1).tolist() == [True] * len(causes) + [False]


def test_wrong_folders_and_options(state, picture, tmp_path):
    assert "model.safetensors" in refusal(tmp_path, picture)
    save_file({name: state[name] for name in ("fc.weight", "fc.bias")}, tmp_path / "model.safetensors")
    assert "conv1.weight" in refusal(tmp_path, picture)
    assert "float32, bfloat16" in refusal("--dtype", "int8", PUBLISHED, picture, status=2)
    assert "at least one picture" in refusal(PUBLISHED, status=2)
    assert "--labels" in run("--help").stdout
