"""The libraries' processes. Each has its own, since MKL and OpenBLAS export the same symbols. It is stopped
between its turns, so its idle threads may spin as they like and disturb nobody."""

import fcntl
import itertools
import os
import re
import signal
import subprocess
import sys
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import wire
from rows import Work
from wire import Message

OURS, MACHINE = "tensor.h", "machine"
HERE = Path(__file__).parent

# Whatever the caller's environment says of kernels, threads and allocators is dropped.
TUNING = re.compile(r"(TENSOR|ATEN|MKL|ONEDNN|DNNL|OPENBLAS|NPY|OMP|KMP|GOMP|GLIBC|MALLOC|THP)_")
HELD_TO_AVX2 = {
    "TENSOR_CPU_CAPABILITY": "avx2",
    "ATEN_CPU_CAPABILITY": "avx2",
    "ONEDNN_MAX_CPU_ISA": "AVX2",
    "MKL_ENABLE_INSTRUCTIONS": "AVX2",
    "OPENBLAS_CORETYPE": "Haswell",
    # Given the 1024 KB of Zen 4 and 5, version 0.3.34 picks blocks that overrun Haswell's float64 kernel.
    "OPENBLAS_L2_SIZE": "512",
    "NPY_DISABLE_CPU_FEATURES": "X86_V4 AVX512_ICL AVX512_SPR",
}
# The peers' malloc asks for huge pages. "usual" starts at the thresholds that glibc's reach in a long run,
# so that no row depends on those before it. "kept" never gives memory back, which is as good as a cache.
HEAPS = {
    "usual": {"hugetlb": 1, "mmap_threshold": 32 << 20, "trim_threshold": 64 << 20},
    "kept": {"hugetlb": 1, "mmap_max": 0, "trim_threshold": 1 << 40},
}


class Contestant:
    def __init__(self, name: str, command: Sequence[str | Path], environment: dict[str, str]) -> None:
        self.name = name
        # A stopped process would never notice that its pipe has closed.
        self.process = subprocess.Popen(
            ["setpriv", "--pdeathsig", "KILL", *command],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            env=environment,
        )
        assert self.process.stdin and self.process.stdout
        self.requests, self.replies = self.process.stdin, self.process.stdout
        for pipe in self.requests, self.replies:
            fcntl.fcntl(pipe, fcntl.F_SETPIPE_SZ, 1 << 20)
        self.description = self.ask(Message("describe"))[0].text

    def ask(self, request: Message) -> list[Message]:
        """The reply comes last, after any results."""
        os.kill(self.process.pid, signal.SIGCONT)
        wire.send(self.requests, request)
        replies: list[Message] = []
        while not replies or replies[-1].verb == "result":
            reply = wire.receive(self.replies)
            if reply is None:
                sys.exit(f"bench: {self.name} ended with status {self.process.wait()} during {request.verb}")
            replies.append(reply)
        os.kill(self.process.pid, signal.SIGSTOP)
        os.waitpid(self.process.pid, os.WUNTRACED)
        return replies

    def load(self, inputs: Sequence[Message]) -> None:
        for message in Message("clear"), *inputs:
            self.ask(message)

    def prepare(self, work: Work, threads: int, variant: int = 0) -> int:
        """Gives the number of variants, which is 0 if the library lacks the op."""
        numbers = [threads, variant, work.with_autograd, *work.arguments]
        return self.ask(Message("prepare", work.op, numbers))[0].numbers[0]

    def results(self) -> list[Message]:
        return self.ask(Message("results"))[:-1]

    def seconds_per_call(self, warm_up: float, duration: float) -> float:
        reply = self.ask(Message("time", "", [int(warm_up * 1e9), int(duration * 1e9)]))[0]
        return reply.numbers[0] / reply.numbers[1] / 1e9

    def thread_ids(self) -> list[int]:
        """Oldest first."""
        return [int(name) for name in os.listdir(f"/proc/{self.process.pid}/task")]

    @contextmanager
    def spread_out(self) -> Iterator[None]:
        """Gives each thread of a pool a core of its own. When a stopped process resumes, the kernel may put
        two on one core, where a spinning pool is many times slower. The cores are given back afterwards,
        since libraries count them when they start a pool."""
        cores = sorted(os.sched_getaffinity(0))
        main, *workers = self.thread_ids()
        if workers and len(cores) > 1:
            for thread, core in [(main, cores[0]), *zip(workers, itertools.cycle(cores[1:]))]:
                os.sched_setaffinity(thread, [core])
        yield
        for thread in self.thread_ids():
            os.sched_setaffinity(thread, cores)

    def peak_bytes(self) -> int:
        return self.ask(Message("memory"))[0].numbers[0]

    def mapped_weight_bytes(self) -> int:
        """What it has read of the safetensors files that it maps, which no allocator sees."""
        maps = Path(f"/proc/{self.process.pid}/smaps").read_text()
        return 1024 * sum(
            map(int, re.findall(r"\.safetensors\n.*?^Rss: *(\d+)", maps, re.DOTALL | re.MULTILINE))
        )

    def resident_bytes(self) -> int:
        return int(Path(f"/proc/{self.process.pid}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")

    def close(self) -> None:
        self.process.kill()
        self.process.wait()


@dataclass
class Field:
    """Starts each contestant when it is first needed."""

    ours: Path
    peers: Path
    isa: str
    heap: str

    def __post_init__(self) -> None:
        self.started: dict[str, Contestant] = {}

    def __getitem__(self, name: str) -> Contestant:
        if name not in self.started:
            self.started[name] = Contestant(name, self.command(name), self.environment(name))
        return self.started[name]

    @contextmanager
    def counting_memory(self, name: str) -> Iterator[Contestant]:
        """A fresh process, which holds nothing from earlier rows."""
        contestant = Contestant(
            name, self.command(name), self.environment(name) | {"BENCH_COUNT_MEMORY": "1"}
        )
        yield contestant
        contestant.close()

    def command(self, name: str) -> list[str | Path]:
        if name in ("NumPy", "PyTorch"):
            return [sys.executable, "-B", HERE / f"peer_{name.lower()}.py"]
        if name == MACHINE:
            return [self.peers / f"machine_{self.isa}"]
        return [self.ours if name == OURS else self.peers / name.lower()]

    def environment(self, name: str) -> dict[str, str]:
        chosen = {key: value for key, value in os.environ.items() if not TUNING.match(key)}
        if self.isa == "avx2":
            chosen |= HELD_TO_AVX2
        if name != OURS:
            # A BLAS leaves allocation to its caller, who is not to hold it back.
            heap = HEAPS["kept" if name in ("OpenBLAS", "MKL") else self.heap]
            chosen["GLIBC_TUNABLES"] = ":".join(f"glibc.malloc.{key}={value}" for key, value in heap.items())
        return chosen


def peers_for(work: Work) -> list[str]:
    """The first is PyTorch, from C++ or from Python. Another may turn out to lack the op."""
    if work.op.startswith(("gpt2", "resnet")):
        return ["PyTorch"]
    if work.op == "matmul":
        return ["libtorch", "OpenBLAS", "MKL"]
    return ["libtorch"] if work.with_autograd or work.op.startswith("train") else ["libtorch", "NumPy"]
