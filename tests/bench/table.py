"""Prints the JSON files of several runs as Markdown, side by side: table.py RUN.json..."""

import sys
from collections.abc import Iterable, Iterator
from pathlib import Path

import records
from records import Check, Run, Timing
from report import heading, line, mean_speed, quantity, worst


def label(run: Run) -> str:
    compiler = run["libraries"]["tensor.h"].split()[0]
    return (
        compiler
        + (", AVX2" if run["isa"] == "avx2" else "")
        + (", heap kept" if run["heap"] == "kept" else "")
    )


def marked(ratio: float, is_met: bool) -> str:
    text = f"{ratio:.2f}" if ratio < 10 else f"{ratio:.1f}"
    if text == "1.00" and not is_met:
        text = f"{ratio:.3f}"
    return text if is_met else f"**{text}**"


def slashed(cells: Iterable[str]) -> str:
    return " / ".join(cells)


def timings_of(run: Run, title: str) -> list[Timing]:
    return [timing for timing in run["timings"] if timing["title"] == title]


def speed_table(runs: list[Run]) -> Iterator[str]:
    counts = sorted({timing["threads"] for timing in runs[0]["timings"]})
    yield (
        f"Speed is the fastest peer's time over ours, with {slashed(map(str, counts))} threads."
        f" Bold misses its target.\nThe times and the shares are those of the first run, {label(runs[0])};"
        " the times are for the first of those thread counts."
    )
    yield ""
    yield heading("Case", "tensor.h", "Fastest peer", "Share", *map(label, runs), "Target")
    for title in dict.fromkeys(timing["title"] for timing in runs[0]["timings"]):
        first, *_ = ours = timings_of(runs[0], title)
        yield line(
            title.replace("*", r"\*"),
            quantity(first["seconds"]["tensor.h"], "s"),
            f"{first['rival']} {quantity(first['seconds'][first['rival']], 's')}",
            slashed(f"{timing['share']:.0%}" for timing in ours if timing["limit"]),
            *(
                slashed(marked(each["speed"], each["is_met"]) for each in timings_of(run, title))
                for run in runs
            ),
            first["target"],
        )
    everything = [run["timings"] for run in runs]
    for title, cells in {
        "Geometric mean": [f"{mean_speed(timings):.2f}" for timings in everything],
        "Worst row": [f"{worst(timings)['speed']:.2f}" for timings in everything],
        "Targets met": [
            f"{sum(each['is_met'] for each in timings)} of {len(timings)}" for timings in everything
        ],
    }.items():
        yield line(f"*{title}*", "", "", "", *cells, "")


def ratio_in(run: Run, wanted: Check) -> str:
    same = [
        each for each in run["checks"] if (each["group"], each["title"]) == (wanted["group"], wanted["title"])
    ]
    return slashed(marked(check["found"] / check["baseline"], check["is_met"]) for check in same)


def memory_table(runs: list[Run]) -> Iterator[str]:
    yield heading("Peak memory", "tensor.h", "PyTorch's tensors", *map(label, runs))
    for check in runs[0]["checks"]:
        if check["group"] == "memory":
            sizes = quantity(check["found"], "B"), quantity(check["baseline"], "B")
            yield line(check["title"], *sizes, *(ratio_in(run, check) for run in runs))


def other_checks(run: Run) -> Iterator[str]:
    for group in "growth", "crowding":
        checks = [check for check in run["checks"] if check["group"] == group]
        missed = [check for check in checks if not check["is_met"]]
        details = [
            f" Missed: {each['title']} ({ratio_in(run, each)}, at most {each['bound']:.4g})."
            for each in missed
        ]
        if checks:
            yield f"- {label(run)}, {group}: {len(checks) - len(missed)} of {len(checks)} met." + "".join(
                details
            )


if __name__ == "__main__":
    given = [records.read(Path(path)) for path in sys.argv[1:]]
    versions = "; ".join(
        f"{name} {text}" for name, text in given[0]["libraries"].items() if name != "machine"
    )
    print(
        f"{given[0]['processor']}; {versions}.",
        "",
        *speed_table(given),
        "",
        *memory_table(given),
        "",
        sep="\n",
    )
    for each_run in given:
        print(*other_checks(each_run), sep="\n")
