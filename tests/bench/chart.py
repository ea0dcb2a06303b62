"""Draws a run as the README's chart: chart.py RUN.json CHART.svg"""

import math
import sys
from collections.abc import Iterator
from html import escape
from pathlib import Path

import records
from records import Run, Timing
from report import mean_speed

LABELS = {
    "small": "Ops on 4x4 tensors",
    "arithmetic": "Arithmetic and casts, 64K",
    "large": "Arithmetic and casts, 16M",
    "maths": "exp, log, sin, tanh, GELU",
    "copy": "Transposes, cat, masks",
    "reduce": "sum, mean, max, argmax",
    "layers": "Softmax, norm, loss",
    "index": "Sort, randn, gather",
    "product": "Matrix products",
    "thin": "Thin and batched products",
    "narrow": "16-bit products",
    "train": "Training steps",
    "models": "GPT-2 and ResNet-18",
}
WIDTH, LEFT, RIGHT, TOP, PITCH, FOOT = 760, 215, 675, 92, 28, 58
# It brings its own background, since a page's theme need not be the browser's.
STYLE = """
text { font: 14px system-ui, sans-serif; fill: #1f2328 }
.title { font-size: 18px; font-weight: 600 } .mean { font-weight: 600 }
.note { font-size: 12px; fill: #59636e }
.page { fill: #fff } .grid { stroke: #d8dee4 } .level { stroke: #1f2328; stroke-width: 1.5 }
.bar { fill: #b6d8fb } .faster { fill: #0b5cc4 } .slower { fill: #cf4a0c } circle { fill-opacity: .75 }
@media (prefers-color-scheme: dark) {
  text { fill: #f0f6fc } .note { fill: #a5adb7 }
  .page { fill: #0d1117 } .grid { stroke: #30363d } .level { stroke: #f0f6fc }
  .bar { fill: #1c4478 } .faster { fill: #79c0ff } .slower { fill: #ffa657 }
}
"""


def text(x: float, y: float, words: str, kind: str = "", anchor: str = "start") -> str:
    return f'<text x="{x:.1f}" y="{y}" class="{kind}" text-anchor="{anchor}">{escape(words)}</text>'


class Axis:
    """Logarithmic, between the powers of two that hold every speed."""

    def __init__(self, timings: list[Timing]) -> None:
        powers = [math.log2(timing["speed"]) for timing in timings]
        self.low, self.high = math.floor(min(-1, *powers)), math.ceil(max(1, *powers))

    def x(self, speed: float) -> float:
        return round(LEFT + (RIGHT - LEFT) * (math.log2(speed) - self.low) / (self.high - self.low), 1)

    def draw(self, bottom: int) -> Iterator[str]:
        for power in range(self.low, self.high + 1):
            x = self.x(2**power)
            yield f'<path d="M{x} {TOP}V{bottom}" class="{"grid" if power else "level"}"/>'
            yield text(x, bottom + 17, f"{2**power:g}x", "note", "middle")


def group(axis: Axis, label: str, timings: list[Timing], middle: int) -> Iterator[str]:
    mean = mean_speed(timings)
    start, end = sorted((axis.x(1), axis.x(mean)))
    yield text(LEFT - 10, middle + 5, label, anchor="end")
    yield f'<rect x="{start + 1}" y="{middle - 10}" width="{end - start:.1f}" height="20" class="bar"/>'
    for timing in timings:
        y = middle + (-4 if timing["threads"] == 1 else 4)
        kind = "faster" if timing["speed"] >= 1 else "slower"
        yield f'<circle cx="{axis.x(timing["speed"])}" cy="{y}" r="3" class="{kind}"/>'
    yield text(WIDTH - 20, middle + 5, f"{mean:.1f}x", "mean", "end")


def draw(run: Run) -> Iterator[str]:
    timings = run["timings"]
    groups = {
        label: [timing for timing in timings if timing["group"] == name] for name, label in LABELS.items()
    }
    groups = {label: members for label, members in groups.items() if members}
    axis, bottom = Axis(timings), TOP + PITCH * len(groups)
    title = f"Speed against the fastest peer for each case: {mean_speed(timings):.2f}x"
    size = f'width="{WIDTH}" height="{bottom + FOOT}"'
    yield f'<svg xmlns="http://www.w3.org/2000/svg" {size} viewBox="0 0 {WIDTH} {bottom + FOOT}" role="img">'
    yield f'<title>{title}</title><style>{STYLE}</style><rect {size} rx="8" class="page"/>'
    yield text(20, 32, title, "title")
    yield text(
        20,
        53,
        "The peers are libtorch, PyTorch, NumPy, OpenBLAS and MKL. Figures are geometric means.",
        "note",
    )
    yield text(axis.x(1) - 8, TOP - 8, "slower", "note", "end")
    yield text(axis.x(1) + 8, TOP - 8, "faster", "note")
    yield from axis.draw(bottom)
    for place, (label, members) in enumerate(groups.items()):
        yield from group(axis, label, members, TOP + PITCH * place + PITCH // 2)
    threads = max(timing["threads"] for timing in timings)
    key = "Each dot is one case" + (f": above on 1 thread, below on {threads}." if threads > 1 else ".")
    yield text(20, bottom + 42, f"{key} {run['processor']}, {run['libraries']['tensor.h']}.", "note")
    yield "</svg>\n"


if __name__ == "__main__":
    Path(sys.argv[2]).write_text("\n".join(draw(records.read(Path(sys.argv[1])))), encoding="utf-8")
