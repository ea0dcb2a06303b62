"""The main loop of a contestant that is written in Python. serve.c is the same for C."""

import sys
import time
from abc import ABC, abstractmethod
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np
import wire
from arrays import DTYPES, Array
from wire import Message


def run_for(call: Callable[[], object], duration: int) -> tuple[int, int]:
    """Makes at least one call. Gives the nanoseconds and the calls."""
    start, calls = time.perf_counter_ns(), 0
    while True:
        more = calls // 4 + 1
        for _ in range(more):
            call()
        calls += more
        elapsed = time.perf_counter_ns() - start
        if elapsed >= duration:
            return elapsed, calls


def array_of(message: Message) -> Array:
    """A copy that is aligned as the other libraries' inputs are."""
    code, dims, *sizes = message.numbers
    dtype = list(DTYPES.values())[code]
    room = np.empty(len(message.payload) + 64, np.uint8)
    aligned = room[-room.ctypes.data % 64 :][: len(message.payload)]
    aligned[:] = np.frombuffer(message.payload, np.uint8)
    strides = [stride * dtype.itemsize for stride in sizes[dims : 2 * dims]]
    return np.ndarray(sizes[:dims], dtype, aligned.data, strides=strides)


class Peer(ABC):
    description: str
    call: Callable[[], Any]

    @abstractmethod
    def prepare(
        self, op: str, inputs: list[Array], arguments: Sequence[int], threads: int, variant: int
    ) -> int:
        """Sets `call`, and gives the number of variants, which is 0 if the library lacks the op."""

    @abstractmethod
    def results(self) -> list[Array]: ...

    def time(self, duration: int) -> tuple[int, int]:
        return run_for(self.call, duration)

    def peak_bytes(self) -> int:
        raise NotImplementedError

    def serve(self) -> None:
        pipe, sys.stdout = sys.stdout.buffer, sys.stderr
        inputs: list[Array] = []
        while request := wire.receive(sys.stdin.buffer):
            reply = Message()
            match request.verb:
                case "describe":
                    reply = Message(text=self.description)
                case "clear":
                    inputs.clear()
                case "input":
                    inputs.append(array_of(request))
                case "prepare":
                    threads, variant, _, *arguments = request.numbers
                    reply = Message(numbers=[self.prepare(request.text, inputs, arguments, threads, variant)])
                case "results":
                    for result in self.results():
                        code = list(DTYPES.values()).index(result.dtype)
                        wire.send(pipe, Message("result", "", [code], result.tobytes()))
                case "time":
                    if request.numbers[0] > 0:
                        run_for(self.call, request.numbers[0])
                    reply = Message(numbers=self.time(request.numbers[1]))
                case "memory":
                    reply = Message(numbers=[self.peak_bytes()])
            wire.send(pipe, reply)
