"""Times tensor.h beside its peers, and prints Markdown. docs/performance.md describes the method."""

import argparse
import os
import re
from pathlib import Path

import checks
import records
import report
import rows
from contestants import HEAPS, Field
from measure import measure

GROUPS = [*rows.GROUPS, *checks.GROUPS]


def count(text: str) -> int:
    if int(text) < 1:
        raise ValueError
    return int(text)


def parse_arguments() -> argparse.Namespace:
    cores = len(os.sched_getaffinity(0))
    parser = argparse.ArgumentParser(prog="bench", description=__doc__)
    parser.add_argument("--ours", type=Path, required=True, help="the program of tensor.h's side")
    parser.add_argument("--peers", type=Path, required=True, help="the folder of the peers' programs")
    parser.add_argument("--only", nargs="+", choices=GROUPS, default=GROUPS, help="these groups")
    parser.add_argument("--match", nargs="+", default=[""], help="the rows with one of these in their title")
    parser.add_argument("--threads", nargs="+", type=count, default=sorted({1, cores}), help="(one and all)")
    parser.add_argument("--rounds", type=count, default=7, help="(7)")
    parser.add_argument(
        "--isa", choices=["native", "avx2"], default="native", help="holds every library to it"
    )
    parser.add_argument("--heap", choices=HEAPS, default="usual", help="how the peers' malloc behaves")
    parser.add_argument("--json", type=Path, help="also write the results here")
    parser.add_argument("--list", action="store_true", help="print the groups and titles, and time nothing")
    return parser.parse_args()


def processor() -> str:
    found = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    return found[1] if found else os.uname().machine


def main() -> None:
    options = parse_arguments()

    def is_chosen(group: str, title: str) -> bool:
        return group in options.only and any(text in title for text in options.match)

    timed = [
        (group, row) for group, all_ in rows.GROUPS.items() for row in all_ if is_chosen(group, row.title)
    ]
    checked = [
        (group, case)
        for group, all_ in checks.GROUPS.items()
        for case in all_
        if is_chosen(group, case.title)
    ]
    if not timed and not checked:
        raise SystemExit("bench: no title has that text; --list prints them")
    if options.list:
        print(*(f"{group}: {case.title}" for group, case in [*timed, *checked]), sep="\n")
        return

    everyone = Field(options.ours, options.peers, options.isa, options.heap)
    run = records.Run(
        processor=processor(),
        isa=options.isa,
        heap=options.heap,
        rounds=options.rounds,
        libraries={},
        timings=[],
        checks=[],
    )
    if timed:
        print(report.TIMING_HEADING)
    for group, row in timed:
        for timing in measure(everyone, group, row, options.threads, options.rounds):
            run["timings"].append(timing)
            print(report.timing_line(timing), flush=True)
    if checked:
        print("\n" + report.CHECK_HEADING)
    for _, case in checked:
        for check in case.run(everyone, max(options.threads)):
            run["checks"].append(check)
            print(report.check_line(check), flush=True)
    run["libraries"] = {name: contestant.description for name, contestant in everyone.started.items()}
    print("", *report.summary(run), sep="\n")
    if options.json:
        records.write(run, options.json)


if __name__ == "__main__":
    main()
