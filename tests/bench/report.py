"""A run as Markdown, line by line."""

import statistics
from collections.abc import Iterator, Sequence

from records import Check, Run, Timing

# What the project accepts over all rows.
LEAST_MEAN, LEAST_SPEED = 2, 0.9


def line(*cells: object) -> str:
    return "| " + " | ".join(map(str, cells)) + " |"


def heading(*names: str) -> str:
    return line(*names) + "\n|---|" + "--:|" * (len(names) - 1)


def quantity(value: float, unit: str) -> str:
    prefixes, value = (["n", "µ", "m", ""], value * 1e9) if unit == "s" else (["", "k", "M", "G", "T"], value)
    while value >= 999.5 and len(prefixes) > 1:
        prefixes, value = prefixes[1:], value / 1000
    return f"{value:.3g} {prefixes[0]}{unit}"


def verdict(target: str, is_met: bool) -> str:
    return f"{target}: {'met' if is_met else '**missed**'}"


def mean_speed(timings: Sequence[Timing]) -> float:
    return statistics.geometric_mean(timing["speed"] for timing in timings)


def worst(timings: Sequence[Timing]) -> Timing:
    return min(timings, key=lambda timing: timing["speed"])


TIMING_HEADING = heading("Case", "Threads", "tensor.h", "Peers", "Speed", "Spread", "Share", "Target")
CHECK_HEADING = heading("Check", "Found", "Against", "Ratio", "At most")


def timing_line(timing: Timing) -> str:
    (_, ours), *peers = timing["seconds"].items()
    peers.sort(key=lambda peer: (peer[0] != timing["rival"], peer[1]))
    limit = quantity(timing["limit_per_second"], "B/s" if timing["limit"] == "move" else "FLOP/s")
    return line(
        timing["title"],
        timing["threads"],
        quantity(ours, "s"),
        ", ".join(f"{name} {quantity(seconds, 's')}" for name, seconds in peers),
        f"{timing['speed']:.2f}",
        "{:.2f} to {:.2f}".format(*timing["spread"]),
        f"{timing['share']:.0%} of {limit}" if timing["limit"] else "",
        verdict(timing["target"], timing["is_met"]),
    )


def check_line(check: Check) -> str:
    return line(
        f"{check['group']}: {check['title']}",
        quantity(check["found"], check["unit"]),
        quantity(check["baseline"], check["unit"]),
        f"{check['found'] / check['baseline']:.4g}",
        verdict(f"{check['bound']:.4g}", check["is_met"]),
    )


def summary(run: Run) -> Iterator[str]:
    yield f"- {run['processor']}"
    for name, description in run["libraries"].items():
        yield f"- {name}: {description}"
    if timings := run["timings"]:
        mean, last = mean_speed(timings), worst(timings)
        judged = verdict(f"{LEAST_MEAN}x", mean >= LEAST_MEAN)
        yield f"- Geometric mean of {len(timings)}: {mean:.2f} ({judged})"
        yield (
            f"- Worst: {last['speed']:.2f}, {last['title']}, threads {last['threads']}"
            f" ({verdict(f'{LEAST_SPEED}x', last['speed'] >= LEAST_SPEED)})"
        )
        yield f"- Targets met: {sum(timing['is_met'] for timing in timings)} of {len(timings)}"
    if checks := run["checks"]:
        yield f"- Checks met: {sum(check['is_met'] for check in checks)} of {len(checks)}"
