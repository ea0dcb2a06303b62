"""The checks beside the rows: peak memory, growth with size, and too many threads. None enters the mean."""

import os
import subprocess
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass

import rows
from arrays import Input
from contestants import OURS, Contestant, Field, peers_for
from measure import Entry, load
from records import Check
from rows import K, M, Work, call, floats, integers

ROUNDS = 3
MOST_THREADS = 256  # that tensor_set_num_threads takes


def judge(group: str, title: str, found: float, baseline: float, unit: str, bound: float) -> Check:
    is_met = found <= bound * baseline
    return Check(
        group=group, title=title, found=found, baseline=baseline, unit=unit, bound=bound, is_met=is_met
    )


def peak_bytes(contestant: Contestant, work: Work, threads: int) -> int:
    """That of the second call, when an optimizer has its state, in the variant that takes least."""
    load([contestant], work)
    peaks: list[int] = []
    variants = 1
    while len(peaks) < variants:
        variants = contestant.prepare(work, threads, len(peaks))
        contestant.peak_bytes()
        peaks.append(contestant.peak_bytes())
    return min(peaks)


def our_peak_bytes(everyone: Field, work: Work, threads: int) -> int:
    with everyone.counting_memory(OURS) as ours:
        return peak_bytes(ours, work, threads) + ours.mapped_weight_bytes()


@dataclass
class Memory:
    """All that tensor.h allocates or maps, scratch and bookkeeping included, against PyTorch's tensors."""

    title: str
    work: Work

    def run(self, everyone: Field, threads: int) -> Iterator[Check]:
        name = peers_for(self.work)[0]
        if name == "PyTorch":
            theirs = peak_bytes(everyone[name], self.work, threads)
        else:
            with everyone.counting_memory(name) as libtorch:
                theirs = peak_bytes(libtorch, self.work, threads)
        yield judge("memory", self.title, our_peak_bytes(everyone, self.work, threads), theirs, "B", 1)


def least_seconds(contestant: Contestant, work: Work, threads: int) -> float:
    load([contestant], work)
    entry = Entry(contestant, work, threads)
    entry.prepare()
    entry.take_turn()
    while len(entry.seconds) < ROUNDS and not entry.is_long:
        entry.take_turn()
    return min(entry.quickest_call, *entry.seconds)


@dataclass
class Growth:
    """Ten times the size, against the size. Rows that memory bounds start beyond the caches. Where a cache
    still favours the smaller size, time may grow as fast as PyTorch's does."""

    title: str
    work_of: Callable[[int], Work]
    size: int
    work_growth: float = 10
    data_growth: float = 10

    SLACK = 1.25  # for noise, and for blocks that are rounded up

    def run(self, everyone: Field, threads: int) -> Iterator[Check]:
        works = self.work_of(self.size), self.work_of(10 * self.size)
        small, large = (least_seconds(everyone[OURS], work, threads) for work in works)
        bound = self.SLACK * self.work_growth
        if large > bound * small:
            peer = everyone[peers_for(works[0])[0]]
            their_small, their_large = (least_seconds(peer, work, threads) for work in works)
            bound = max(bound, their_large / their_small)
        yield judge("growth", f"{self.title}, time", large, small, "s", bound)
        small, large = (our_peak_bytes(everyone, work, threads) for work in works)
        yield judge("growth", f"{self.title}, memory", large, small, "B", self.SLACK * self.data_growth)


@contextmanager
def busy_cores() -> Iterator[None]:
    spin = ["setpriv", "--pdeathsig", "KILL", "sh", "-c", "while :; do :; done"]
    spinners = [subprocess.Popen(["taskset", "-c", str(core), *spin]) for core in os.sched_getaffinity(0)]
    yield
    for spinner in spinners:
        spinner.kill()
        spinner.wait()


@dataclass
class Crowding:
    """Four threads for each core against one for each. Then, with another process spinning on every core, a
    thread for each core against a single thread."""

    title: str
    work: Work

    BOUND = 1.5
    TURN = 0.1  # seconds: many of the scheduler's slices

    def compare(self, ours: Contestant, title: str, crowded: int, calm: int) -> Check:
        seconds = {crowded: 0.0, calm: 0.0}
        for _ in range(ROUNDS):
            for threads in seconds:
                ours.prepare(self.work, threads)
                seconds[threads] += ours.seconds_per_call(self.TURN / 10, self.TURN) / ROUNDS
        return judge("crowding", f"{self.title}, {title}", seconds[crowded], seconds[calm], "s", self.BOUND)

    def run(self, everyone: Field, threads: int) -> Iterator[Check]:
        ours = everyone[OURS]
        load([ours], self.work)
        yield self.compare(ours, "4 threads a core", min(4 * threads, MOST_THREADS), threads)
        if threads > 1:
            with busy_cores():
                yield self.compare(ours, "every core busy", threads, 1)


GROUPS: dict[str, list[Memory] | list[Growth] | list[Crowding]] = {
    "memory": [
        Memory(row.title, row.work)
        for row in rows.GROUPS["train"] + rows.GROUPS["models"]
        if not row.is_destructive
    ],
    "growth": [
        Growth("add 8M", lambda n: call("add", floats(n), floats(n)), 8 * M),
        Growth("exp 8K", lambda n: call("exp", floats(n)), 8 * K),
        Growth(
            "transposed copy 4096x2048", lambda n: call("contiguous", floats(n, 2 * K).transposed()), 4 * K
        ),
        Growth("mask select 8M", lambda n: call("masked_select", floats(n), Input((n,), "bool")), 8 * M),
        Growth("sum 4096x4096, axis 0", lambda n: call("sum", floats(n, 4 * K), 0), 4 * K),
        Growth("softmax 8192x1000, longer rows", lambda n: call("softmax", floats(8 * K, n), 1), 1000),
        # The work of a sort is n log n.
        Growth("sort 1M", lambda n: call("sort", floats(n)), M, work_growth=11.7),
        Growth("top 100 of 1M", lambda n: call("topk", floats(n), 100), M),
        Growth("index_add 4M", lambda n: call("index_add", floats(K), integers(K, n), floats(n), 0), 4 * M),
        Growth("200x200 @ 200x200", lambda n: call("matmul", floats(n, n), floats(n, n)), 200, 1000, 100),
        Growth(
            "backward through 10,000 adds",
            lambda n: rows.recorded(call("chain_backward", floats(4), n)),
            10_000,
        ),
        Growth("MLP step, batch 128", rows.train_mlp, 128),
        Growth("LSTM step, 64 tokens", rows.train_lstm, 64),
        Growth("CNN step, batch 128", rows.train_cnn, 128),
        Growth("GPT-2 prompt of 50 tokens", rows.gpt2_prompt, 50),
        Growth("ResNet-18, batch 1", rows.resnet18, 1),
    ],
    "crowding": [
        Crowding("add 256K", call("add", floats(256 * K), floats(256 * K))),
        Crowding("512x512 @ 512x512", call("matmul", floats(512, 512), floats(512, 512))),
        Crowding("MLP step", rows.train_mlp(128)),
        Crowding("LSTM step", rows.train_lstm(64)),
        Crowding("CNN step", rows.train_cnn(128)),
    ],
}
