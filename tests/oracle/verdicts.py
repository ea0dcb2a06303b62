"""Judges the cases of each entry, in a process of its own so that a crash or a hang is one more failure."""

import collections
import dataclasses
import functools
import gc
import mmap
import multiprocessing
import multiprocessing.connection
import signal
import time
from collections.abc import Callable, Iterator

import binding
import differences
from calls import InexpressibleError
from cases import Case, cases_of
from compare import Comparison
from library import BrokenContractError
from sides import Library, PyTorch

SECONDS_PER_CASE = 120  # far more than any takes on a busy machine
NOTE_BYTES = 200


@dataclasses.dataclass
class Tally:
    """The cases of one entry. Those that a rule excused are among the passed."""

    name: str
    passed: int = 0
    failures: list[str] = dataclasses.field(default_factory=list)
    inexpressible: collections.Counter = dataclasses.field(default_factory=collections.Counter)  # by reason
    excused: collections.Counter = dataclasses.field(default_factory=collections.Counter)  # by rule
    seconds: float = 0


@dataclasses.dataclass
class Entry:
    """An op or a module. `judge` takes a Tally to fill, and a function to tell of each case as it starts."""

    name: str
    judge: Callable


def _lacks_dtype(error: Exception | None) -> bool:
    """PyTorch has no kernel for this dtype, so the two sides do not share it."""
    return "not implemented for '" in str(error)


def _judge_case(case: Case, bound: binding.Binding, tally: Tally) -> None:
    try:
        ours = Library(case, bound).run()
    except InexpressibleError as reason:
        tally.inexpressible[str(reason)] += 1
        return
    except BrokenContractError as fault:
        tally.failures.append(f"{case}\n      {fault}")
        return
    theirs = PyTorch(case, bound).run()
    if _lacks_dtype(theirs.error) and not ours.error and not case.label.startswith("error"):
        return
    difference = Comparison(case, bound, ours, theirs).first_difference()
    if difference and (rule := differences.excuse(case, bound, ours, theirs)):
        tally.excused[rule] += 1
    elif difference:
        tally.failures.append(f"{case}\n      {difference}")
        return
    tally.passed += 1


def _judge_op(op, quick: bool, tally: Tally, announce: Callable) -> None:
    bound = binding.find(op)
    for case in cases_of(op, quick):
        announce(f"{case.label}, {case.form}, derivative {case.order}")
        _judge_case(case, bound, tally)


def op_entry(op, quick: bool) -> Entry:
    return Entry(binding.short_name(op.full_name), functools.partial(_judge_op, op, quick))


def _judge_entry(entry: Entry, note: mmap.mmap, pipe) -> None:
    def announce(case: str) -> None:
        note[:] = case.encode().ljust(NOTE_BYTES)[:NOTE_BYTES]
        signal.alarm(SECONDS_PER_CASE)

    tally, start = Tally(entry.name), time.process_time()
    entry.judge(tally, announce)
    tally.seconds = time.process_time() - start
    pipe.send(tally)


def _collect(entry: Entry, process, note: mmap.mmap, pipe) -> Tally:
    try:
        return pipe.recv()
    except EOFError:
        process.join()
        cause = signal.Signals(-process.exitcode).name if process.exitcode < 0 else "a Python exception"
        return Tally(entry.name, failures=[f"{note[:].decode().strip()}\n      {cause}"])
    finally:
        process.join()


def judge(entries: list[Entry], jobs: int) -> Iterator[Tally]:
    """The tally of each entry, as they finish."""
    context = multiprocessing.get_context("fork")
    gc.freeze()  # or each child's collector copies every page of PyTorch's objects
    waiting, running = collections.deque(entries), {}
    while waiting or running:
        while waiting and len(running) < jobs:
            entry, note = waiting.popleft(), mmap.mmap(-1, NOTE_BYTES)
            receiver, sender = context.Pipe(duplex=False)
            process = context.Process(target=_judge_entry, args=(entry, note, sender))
            process.start()
            sender.close()
            running[receiver] = (entry, process, note)
        for receiver in multiprocessing.connection.wait(list(running)):
            yield _collect(*running.pop(receiver), receiver)
