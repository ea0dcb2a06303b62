"""`make bench-loader`: the loader against PyTorch's on tensors, and two workers against one on JPEG files.

The sides take turns, and each counts with its best round. Exits with 1 if a ratio misses its target.
"""

import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from functools import partial
from pathlib import Path

import numpy
import torch
from PIL import Image
from torch.utils.data import DataLoader, TensorDataset

ROUNDS = 3
LEAST_SECONDS = 0.5
TENSOR_TARGET, WORKER_TARGET = 10, 1.7
TABLES = [  # rows, elements in each, dtype, batch size
    (20_000, 16, "float32", 256),
    (1_460, 331, "float32", 64),
    (60_000, 784, "uint8", 64),
    (60_000, 784, "float32", 64),
]
PHOTOS, PHOTO_SIZE, PHOTO_BATCH = 256, (500, 375), 8


def ours(*arguments: object) -> float:
    return float(
        subprocess.run([sys.argv[1], *map(str, arguments)], stdout=subprocess.PIPE, check=True).stdout
    )


def pytorch(loader: DataLoader) -> float:
    samples, start = 0, time.perf_counter()
    while time.perf_counter() - start < LEAST_SECONDS:
        samples += sum(len(labels) for _, labels in loader)
    return samples / (time.perf_counter() - start)


def compare(name: str, target: float, side: Callable[[], float], *peers: Callable[[], float]) -> bool:
    rounds = [(side(), max(peer() for peer in peers)) for _ in range(ROUNDS)]
    rate, peer_rate = map(max, zip(*rounds, strict=True))
    met = rate >= target * peer_rate
    verdict = "" if met else "  MISSED"
    print(
        f"{name:<46}{rate:>12,.0f}{peer_rate:>12,.0f}{rate / peer_rate:>8.2f}{target:>8}{verdict}", flush=True
    )
    return met


def compare_on_tensors(rows: int, width: int, dtype: str, batch_size: int) -> bool:
    """PyTorch counts with or without workers, whichever is faster."""
    values = torch.randint(256, (rows, width), dtype=getattr(torch, dtype))
    loader = partial(DataLoader, TensorDataset(values, torch.randint(10, (rows,))), batch_size, shuffle=True)
    return compare(
        f"{rows} x {width} {dtype}, batch {batch_size}: PyTorch",
        TENSOR_TARGET,
        partial(ours, "tensors", rows, width, dtype, batch_size, 0),
        partial(pytorch, loader()),
        partial(pytorch, loader(num_workers=2, persistent_workers=True)),
    )


def compare_on_photos() -> bool:
    random = numpy.random.default_rng(0)
    with tempfile.TemporaryDirectory() as root:
        Path(root, "photos").mkdir()
        for number in range(PHOTOS):
            blotches = Image.fromarray(random.integers(256, size=(90, 120, 3), dtype=numpy.uint8))
            blotches.resize(PHOTO_SIZE).save(Path(root, "photos", f"{number}.jpg"), quality=90)
        run = partial(ours, "folder", root, PHOTO_BATCH)
        return compare("JPEG files, two workers: one worker", WORKER_TARGET, partial(run, 2), partial(run, 1))


if __name__ == "__main__":
    print(f"{'samples a second, and the peer':<46}{'ours':>12}{'peer':>12}{'ratio':>8}{'target':>8}")
    verdicts = [*(compare_on_tensors(*table) for table in TABLES), compare_on_photos()]
    print(f"{sum(verdicts)} passed, {verdicts.count(False)} failed, 0 skipped")
    sys.exit(not all(verdicts))
