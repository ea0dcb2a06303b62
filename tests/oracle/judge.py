"""Runs the library on PyTorch's own tests of ops and modules, and reports. docs/testing.md describes it."""

import argparse
import collections
import os
import sys
import textwrap

import binding
import entries
import torch
import verdicts
from module_db import trials

LEAST_EXPRESSIBLE = 0.95
LEAST_NAMES = 250


def _parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--only", default="", help="entries or families, separated by commas")
    parser.add_argument("--quick", action="store_true", help="four dtypes, and no reference inputs")
    parser.add_argument("--show", type=int, default=4, help="failures to print for each entry")
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    return parser.parse_args()


def _counts(counter: collections.Counter) -> str:
    return "; ".join(f"{name} ({count})" for name, count in counter.most_common())


def _print_entry(tally: verdicts.Tally, show: int) -> None:
    counts = f"{tally.passed:8}{len(tally.failures):8}{tally.inexpressible.total():15}"
    print(f"{tally.name:40}{counts}{tally.seconds:9.1f}")
    if tally.excused:
        print(f"    documented difference: {_counts(tally.excused)}")
    if tally.inexpressible:
        print(f"    inexpressible: {_counts(tally.inexpressible)}")
    # Neighbours tend to fail for one cause, so the few that are shown are spread over all.
    for failure in tally.failures[:: max(1, len(tally.failures) // max(1, show))][:show]:
        print(f"    FAIL {failure}")
    sys.stdout.flush()


def _print_totals(tallies: list[verdicts.Tally]) -> float:
    """Returns the share of the cases that could be expressed."""
    passed = sum(tally.passed for tally in tallies)
    failed = sum(len(tally.failures) for tally in tallies)
    inexpressible = sum(tally.inexpressible.total() for tally in tallies)
    share = (passed + failed) / max(1, passed + failed + inexpressible)
    excused = sum((tally.excused for tally in tallies), collections.Counter())
    print(
        f"\nCases: passed {passed}, failed {failed}, inexpressible {inexpressible} ({share:.2%} expressible)"
    )
    print(f"Passed as a documented difference: {_counts(excused) or 'none'}\n")
    return share


def _print_coverage(names: set[str]) -> None:
    bound = len(entries.ALL_NAMES) - len(entries.LACKING)
    print(textwrap.fill(f"Lacking: {' '.join(entries.LACKING)}", 110, subsequent_indent="    "))
    print(f"OpInfo names: {bound} of {len(entries.ALL_NAMES)}, or {len(names)} without aliases and fillers")


def _select(words: list[str], quick: bool) -> tuple[list[verdicts.Entry], list[verdicts.Entry]]:
    """The ops and the modules that the words name, or all if there are none."""
    for word in words:
        if not entries.select([word]) and not trials.select(word, quick):
            raise SystemExit(f"no binding is called {word}")
    ops = entries.select(words) if words else entries.BOUND
    modules = {entry.name: entry for word in words or ["modules"] for entry in trials.select(word, quick)}
    return [verdicts.op_entry(op, quick) for op in ops], list(modules.values())


def _judge(kind: str, chosen: list[verdicts.Entry], arguments) -> tuple[set[str], list[str]]:
    """Returns the names of the entries that pass, and the problems."""
    if not chosen:
        return set(), []
    print(
        f"{f'{kind} of PyTorch {torch.__version__}':40}  passed  failed  inexpressible  seconds", flush=True
    )
    tallies = []
    for tally in verdicts.judge(chosen, arguments.jobs):
        _print_entry(tally, arguments.show)
        tallies.append(tally)
    good = {tally.name for tally in tallies if tally.passed and not tally.failures}
    # A variant may have no case on the CPU, or none that can be expressed, if its op has another that passes.
    unjudged = {
        t.name for t in tallies if t.name.rpartition(".")[0] in good and not t.passed + len(t.failures)
    }
    problems = [f"{t.name} fails or was never judged" for t in tallies if t.name not in good | unjudged]
    if _print_totals(tallies) < LEAST_EXPRESSIBLE:
        problems.append(f"under {LEAST_EXPRESSIBLE:.0%} of the cases of {kind.lower()} can be expressed")
    return good, problems


def main() -> int:
    arguments = _parse_arguments()
    torch.set_num_threads(1)  # OpenMP's threads do not survive a fork
    ops, modules = _select(arguments.only.split(",") if arguments.only else [], arguments.quick)
    good_ops, op_problems = _judge("Ops", ops, arguments)
    good_modules, module_problems = _judge("Modules", modules, arguments)
    problems = op_problems + module_problems
    if not arguments.only:
        names = entries.distinct_names(
            [op for op in entries.BOUND if binding.short_name(op.full_name) in good_ops]
        )
        _print_coverage(names)
        print(f"module_db names: {len(good_modules)} of {len(trials.INFOS)}")
        dangling = entries.DANGLING + trials.DANGLING
        problems += [f"the binding of {name} has no entry or no function" for name in dangling]
        problems += [f"under {LEAST_NAMES} names"] if len(names) < LEAST_NAMES else []
    for problem in problems:
        print(f"FAIL: {problem}")
    print(f"{len(good_ops) + len(good_modules)} passed, {len(problems)} failed, 0 skipped")
    return 1 if problems else 0


if __name__ == "__main__":
    sys.exit(main())
