"""Times the library beside PyTorch eager on one GPU. docs/cuda-testing.md describes it."""

import argparse
import dataclasses
import functools
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import numpy
import torch

Work = Callable[[], torch.Tensor]
Timer = Callable[[int], float]  # the seconds that so many calls take

SAMPLE_SIZE, SYMBOLS, CHECKED_STEPS = 4096, 96, 3  # as in ours.cpp
ROUNDS, ROUND_SECONDS = 7, 0.1
COPY_SHARE = 0.9
TOLERANCES = {"float32": 1e-3, "float16": 4e-3, "bfloat16": 2e-2}  # times the result's root mean square
SIDE = 8192  # a float32 square of this side is several times any GPU's cache


@dataclasses.dataclass
class Row:
    op: str
    dtype: str
    rows: int
    columns: int
    target: float = 0  # the least speed wanted, as a multiple of PyTorch's
    traffic: float = 0  # if it is bound by bandwidth, the bytes that it must move over those of one input


ROWS = [
    Row("add", "float32", SIDE, SIDE, 1, traffic=3),
    Row("add", "bfloat16", 2 * SIDE, SIDE, 1, traffic=3),
    Row("add_row", "float32", SIDE, SIDE, 1, traffic=2),
    Row("exp", "float32", SIDE, SIDE, 1, traffic=2),
    Row("gelu", "float32", SIDE, SIDE, 1, traffic=2),
    Row("half", "float32", SIDE, SIDE, 1, traffic=1.5),
    Row("transpose", "float32", SIDE, SIDE, 1, traffic=2),
    Row("sum", "float32", 2 * SIDE, SIDE, 1, traffic=1),
    Row("sum_rows", "float32", 2 * SIDE, SIDE, 1, traffic=1),
    Row("sum_columns", "float32", 2 * SIDE, SIDE, 1, traffic=1),
    Row("softmax", "float32", 8 * SIDE, SIDE // 8, 1, traffic=2),
    Row("cumsum", "float32", SIDE, SIDE),
    Row("sort", "float32", 1, SIDE * SIDE // 16),
    Row("product", "float32", SIDE // 2, SIDE // 2, 0.98),
    Row("product", "float16", SIDE, SIDE, 0.98),
    Row("product", "bfloat16", SIDE, SIDE, 0.98),
    Row("add", "float32", 4, 4, 2),
    Row("product", "float32", 4, 4),
    Row("step", "float32", 64, 32, 2),
]

OPS = {
    "add": torch.add,
    "add_row": lambda a, b: a + b[0],
    "exp": lambda a, _: a.exp(),
    "gelu": lambda a, _: torch.nn.functional.gelu(a),
    "half": lambda a, _: a.half(),
    "transpose": lambda a, _: a.T.contiguous(),
    "sum": lambda a, _: a.sum(),
    "sum_rows": lambda a, _: a.sum(1),
    "sum_columns": lambda a, _: a.sum(0),
    "softmax": lambda a, _: a.softmax(1),
    "cumsum": lambda a, _: a.cumsum(1),
    "sort": lambda a, _: a.sort(dim=1, stable=True).values,
    "product": torch.nn.functional.linear,
}


class PyTorch:
    def __init__(self, device: str) -> None:
        self.device = device
        self.wait = torch.cuda.synchronize if device == "cuda" else torch.cpu.synchronize

    def pattern(self, count: int, salt: int, modulus: int) -> torch.Tensor:
        return torch.arange(salt, salt + count, device=self.device).square_() % 65521 % modulus

    def input(self, shape: tuple[int, ...], salt: int, dtype: torch.dtype) -> torch.Tensor:
        return ((self.pattern(torch.Size(shape).numel(), salt, 255) - 127) / 128).to(dtype).view(shape)

    def training(self, length: int, batch: int) -> tuple[Work, torch.Tensor]:
        """The model and the step of examples/char_lstm."""
        embedding, lstm, head = model = torch.nn.ModuleList(
            [torch.nn.Embedding(SYMBOLS, 64), torch.nn.LSTM(64, 256), torch.nn.Linear(256, SYMBOLS)]
        ).to(self.device)
        parameters = list(model.parameters())
        for index, parameter in enumerate(parameters):
            parameter.detach().copy_(self.input(parameter.shape, 1000 * index, torch.float32) / 16)
        passages = self.pattern((length + 1) * batch, 1000, SYMBOLS).view(length + 1, batch)
        optimizer = torch.optim.AdamW(parameters, 0.01, fused=True)

        def step(drops: bool = True) -> torch.Tensor:
            logits = head(torch.nn.functional.dropout(lstm(embedding(passages[:-1]))[0], 0.1, drops))
            loss = torch.nn.functional.cross_entropy(logits.flatten(0, 1), passages[1:].ravel())
            optimizer.zero_grad()
            loss.backward()
            torch.nn.utils.clip_grad_norm_(parameters, 1)
            optimizer.step()
            loss.item()
            return loss.detach()

        return step, torch.stack([step(drops=False) for _ in range(CHECKED_STEPS)])

    def prepare(self, row: Row) -> torch.Tensor:
        if row.op == "step":
            self.work, result = self.training(row.rows, row.columns)
        else:
            inputs = [
                self.input((row.rows, row.columns), salt, getattr(torch, row.dtype)) for salt in (1000, 2000)
            ]
            self.work = functools.partial(OPS[row.op], *inputs)
            result = self.work()
        return result.ravel()[:: result.numel() // SAMPLE_SIZE | 1].double().cpu()

    def time(self, calls: int) -> float:
        work = self.work
        self.wait()
        start = time.perf_counter()
        for _ in range(calls):
            work()
        self.wait()
        return time.perf_counter() - start

    def copy_rate(self, size: int) -> float:
        """Bytes read and written each second by a copy within the device."""
        source = torch.ones(size, dtype=torch.uint8, device=self.device)
        self.work = functools.partial(torch.empty_like(source).copy_, source)
        return 2 * size / race([self.time])[0]


class Ours:
    def __init__(self, program: str) -> None:
        self.process = subprocess.Popen([program], stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True)

    def ask(self, command: str) -> float:
        print(command, file=self.process.stdin, flush=True)
        return float(self.process.stdout.readline() or sys.exit(f"the library failed at: {command}"))

    def prepare(self, row: Row) -> torch.Tensor:
        with tempfile.TemporaryDirectory() as folder:
            path = Path(folder, "sample.npy")
            self.ask(f"prepare {row.op} {row.dtype} {row.rows} {row.columns} {path}")
            return torch.from_numpy(numpy.load(path))

    def time(self, calls: int) -> float:
        return self.ask(f"time {calls}")


def race(timers: list[Timer]) -> list[float]:
    """The median seconds of a call for each. They take turns, so that a drift in the clocks is shared."""
    counts = []
    for timer in timers:
        timer(2)
        calls = 1
        while timer(calls) < ROUND_SECONDS / 2:
            calls *= 2
        counts.append(calls)
    rounds = [
        [timer(calls) / calls for timer, calls in zip(timers, counts, strict=True)] for _ in range(ROUNDS)
    ]
    return [statistics.median(seconds) for seconds in zip(*rounds, strict=True)]


def agree(row: Row, expected: torch.Tensor, got: torch.Tensor) -> bool:
    tolerance = TOLERANCES[row.dtype]
    scale = expected.square().mean().sqrt().item()
    return got.shape == expected.shape and torch.allclose(got, expected, tolerance, tolerance * scale)


def judge(row: Row, ours: Ours, peer: PyTorch, copy_rate: float) -> str:
    """Prints the row, and returns its verdict."""
    title = f"{row.op} {row.dtype} {row.rows}x{row.columns}"
    if not agree(row, peer.prepare(row), ours.prepare(row)):
        print(f"{title:34}  FAIL: the results differ", flush=True)
        return "failed"
    own, peers = race([ours.time, peer.time])
    share = row.traffic * row.rows * row.columns * getattr(torch, row.dtype).itemsize / own / copy_rate
    is_met = peers / own >= row.target and (not row.traffic or share >= COPY_SHARE)
    verdict = "skipped" if row.target and peer.device != "cuda" else "passed" if is_met else "failed"
    mark = {"passed": "met", "failed": "MISSED", "skipped": "not judged"}[verdict]
    target = f"{row.target}x{f' and {COPY_SHARE:.0%}' if row.traffic else ''}: {mark}" if row.target else ""
    of_copy = f"{share:.0%}" if row.traffic else ""
    print(
        f"{title:34}{own * 1e6:12.1f}{peers * 1e6:12.1f}{peers / own:8.2f}x{of_copy:>9}  {target}", flush=True
    )
    return verdict


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="built from ours.cpp")
    parser.add_argument("--only", help="one op")
    parser.add_argument("--emulated", action="store_true", help="tiny sizes, against PyTorch on the CPU")
    arguments = parser.parse_args()
    rows = [row for row in ROWS if arguments.only in (None, row.op)]
    if not rows:
        sys.exit(f"no op is called {arguments.only}")
    if arguments.emulated:
        print("On the emulated device, not on a GPU: the times mean nothing.")
        rows = [
            dataclasses.replace(row, rows=row.rows % 11 + 1, columns=row.columns % 29 + 2) for row in rows
        ]
    elif torch.cuda.is_available():
        print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    else:
        sys.exit(f"the PyTorch of {sys.executable} sees no GPU: set CUDA_PYTHON to one that does")

    ours, peer = Ours(arguments.program), PyTorch("cpu" if arguments.emulated else "cuda")
    copy_rate = peer.copy_rate(1 << 16 if arguments.emulated else 1 << 30)
    print(f"Copy rate: {copy_rate / 1e9:.0f} GB/s, read and written\n")
    print(f"{'':34}{'ours, us':>12}{'PyTorch, us':>12}{'speed':>9}{'of copy':>9}  target")
    verdicts = [judge(row, ours, peer, copy_rate) for row in rows]
    ours.process.communicate()
    print(", ".join(f"{verdicts.count(kind)} {kind}" for kind in ("passed", "failed", "skipped")))
    return int("failed" in verdicts or ours.process.returncode != 0)


if __name__ == "__main__":
    sys.exit(main())
