"""Times one row: chooses each library's best variant, checks the results, and then runs paired rounds."""

import math
import statistics
import sys
from collections.abc import Iterator, Sequence
from contextlib import nullcontext
from dataclasses import dataclass, field

import arrays
import numpy as np
from contestants import MACHINE, OURS, Contestant, Field, peers_for
from records import Timing
from rows import Row, Work

# A turn lasts at least this many seconds, after a shorter run that wakes the threads and fills the caches.
TURN, WARM_UP = 0.012, 0.004
# A call this long has no use for a warm-up, and is steady enough for one trial and two thirds of the rounds.
LONG_CALL = 0.05
# Timing starts once two calls grow the process by less than so many bytes, or after so many calls.
SETTLED_GROWTH, SETTLING_CALLS = 1 << 18, 20
# After so many rounds, a peer that was never within this factor of the fastest peer sits out the rest.
TRIAL_ROUNDS, OUTCLASSED = 2, 1.5


@dataclass
class Entry:
    """A contestant that is prepared for some work."""

    contestant: Contestant
    work: Work
    threads: int
    variant: int = 0
    seconds: list[float] = field(default_factory=list)  # for one call, in each turn
    quickest_call: float = math.inf  # while settling

    def prepare(self) -> int:
        return self.contestant.prepare(self.work, self.threads, self.variant)

    def time(self, warm_up: float, duration: float) -> float:
        with self.contestant.spread_out() if self.threads > 1 else nullcontext():
            return self.contestant.seconds_per_call(warm_up, duration)

    def settle(self) -> None:
        """malloc may hand out fresh pages for a dozen calls before it starts to reuse its blocks."""
        sizes = [self.contestant.resident_bytes()]
        for _ in range(SETTLING_CALLS):
            self.quickest_call = min(self.quickest_call, self.time(0, 0))
            sizes.append(self.contestant.resident_bytes())
            if len(sizes) > 2 and sizes[-1] < sizes[-3] + SETTLED_GROWTH:
                return

    def take_turn(self) -> None:
        if not self.seconds:
            self.settle()
        self.seconds.append(self.time(0 if self.is_long else WARM_UP, TURN))

    def take_only_call(self) -> None:
        self.prepare()
        self.seconds.append(self.time(0, 0))

    @property
    def is_long(self) -> bool:
        return self.quickest_call > LONG_CALL

    @property
    def median(self) -> float:
        return statistics.median(self.seconds)


def load(contestants: Sequence[Contestant], work: Work) -> None:
    inputs = [arrays.input_message(spec, seed) for seed, spec in enumerate(work.inputs)]
    for contestant in contestants:
        contestant.load(inputs)


def enter(contestant: Contestant, work: Work, threads: int) -> Entry | None:
    """The fastest variant, freshly prepared. None if the library lacks the op."""
    first = Entry(contestant, work, threads)
    count = first.prepare()
    if count <= 1:
        return first if count else None
    candidates = [Entry(contestant, work, threads, variant) for variant in range(count)]
    for _ in range(TRIAL_ROUNDS):
        for candidate in candidates:
            candidate.prepare()
            candidate.take_turn()
        candidates = contenders(candidates)
        if len(candidates) == 1 or candidates[0].is_long:
            break
    best = Entry(contestant, work, threads, min(candidates, key=lambda entry: min(entry.seconds)).variant)
    best.prepare()
    return best


def contenders(entries: list[Entry]) -> list[Entry]:
    fastest = min(min(entry.seconds) for entry in entries)
    return [entry for entry in entries if min(entry.seconds) <= OUTCLASSED * fastest]


def check(row: Row, ours: Entry, peers: list[Entry]) -> None:
    for _ in range(row.checked_calls):
        found = ours.contestant.results()
        for peer in (entry.contestant for entry in peers):
            expected = peer.results()
            if row.work.op == "randn" and peer.name == "NumPy":
                agrees = arrays.agree_in_distribution(found[0], expected[0])
            else:
                pairs = zip(found, expected, strict=True)
                agrees = bool(found) and all(arrays.agree(a, b, row.tolerance) for a, b in pairs)
            if not agrees:
                sys.exit(f"bench: {row.title}: the result differs from that of {peer.name}")


def compete(row: Row, regulars: list[Entry], peers: list[Entry], rounds: int) -> Entry:
    """Gives the fastest peer. The order rotates, so that nobody always inherits the same caches and clock."""
    for number in range(rounds):
        if number == TRIAL_ROUNDS or (number == 1 and all(peer.is_long for peer in peers)):
            peers = contenders(peers)
        if number > rounds * 2 // 3 and (row.is_destructive or all(peer.is_long for peer in peers)):
            break
        entries = regulars + peers
        for turn in range(len(entries)):
            entry = entries[(number + turn) % len(entries)]
            if row.is_destructive:
                entry.take_only_call()
            else:
                entry.take_turn()
    return min(peers, key=lambda peer: peer.median)


def probe_for(limit: Work) -> Work:
    """The FMA peak is that of a run long enough to hide its start, whatever the size of the product."""
    return Work("fma", arguments=(10**9,)) if limit.op == "fma" else limit


def ratio_quartiles(theirs: Entry, ours: Entry) -> list[float]:
    return [float(value) for value in np.quantile(np.divide(theirs.seconds, ours.seconds), [0.25, 0.5, 0.75])]


def measure(everyone: Field, group: str, row: Row, thread_counts: list[int], rounds: int) -> Iterator[Timing]:
    names = [row.only_peer] if row.only_peer else peers_for(row.work)
    load([everyone[name] for name in (OURS, *names)], row.work)
    for threads in thread_counts:
        ours = enter(everyone[OURS], row.work, threads)
        peers = [entry for name in names if (entry := enter(everyone[name], row.work, threads))]
        assert ours and peers, f"{row.title}: a side lacks the op"
        check(row, ours, peers)
        limit = row.limit and enter(everyone[MACHINE], probe_for(row.limit), threads)
        rival = compete(row, [ours, limit] if limit else [ours], peers, rounds)
        low, speed, high = ratio_quartiles(rival, ours)
        share = 0.0
        if limit and row.limit:
            share = ratio_quartiles(limit, ours)[1] * sum(row.limit.arguments) / sum(limit.work.arguments)
        yield Timing(
            group=group,
            title=row.title,
            threads=threads,
            seconds={entry.contestant.name: entry.median for entry in (ours, *peers)},
            rival=rival.contestant.name,
            speed=speed,
            spread=[low, high],
            share=share,
            limit=limit.work.op if limit else "",
            limit_per_second=sum(limit.work.arguments) / limit.median if limit else 0,
            target=str(row.target),
            is_met=row.target.is_met(speed, share),
        )
