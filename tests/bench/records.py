"""What a run finds, as its JSON file holds it."""

import json
from pathlib import Path
from typing import TypedDict


class Timing(TypedDict):
    group: str
    title: str
    threads: int
    seconds: dict[str, float]  # each library's median for one call
    rival: str  # the fastest peer
    speed: float  # its time over ours, as the median of the rounds
    spread: list[float]  # the quartiles of that
    share: float  # the limit's time over ours, or 0
    limit: str  # "fma", "move" or ""
    limit_per_second: float  # float32 operations, or bytes
    target: str
    is_met: bool


class Check(TypedDict):
    """A ratio that must not pass its bound."""

    group: str
    title: str
    found: float
    baseline: float
    unit: str  # of those two: "s" or "B"
    bound: float
    is_met: bool


class Run(TypedDict):
    processor: str
    isa: str
    heap: str
    rounds: int
    libraries: dict[str, str]
    timings: list[Timing]
    checks: list[Check]


def read(path: Path) -> Run:
    run: Run = json.loads(path.read_text(encoding="utf-8"))
    return run


def write(run: Run, path: Path) -> None:
    path.write_text(json.dumps(run, indent=1, ensure_ascii=False) + "\n", encoding="utf-8")
