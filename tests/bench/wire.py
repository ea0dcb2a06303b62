"""The messages between the benchmark and a contestant. serve.c has the same layout.

verb      request                                                   reply
describe                                                            text
clear     forgets the inputs
input     dtype, dims, shape, strides; the bytes follow
prepare   the op as text; threads, variant, autograd, arguments     the number of variants
results                                                             first a "result" for each: dtype, bytes
time      nanoseconds to warm up, and to measure                    nanoseconds, calls
memory                                                              the peak bytes of one call
"""

import struct
from collections.abc import Sequence
from typing import IO, NamedTuple

NUMBERS = 16
LAYOUT = struct.Struct(f"16s240s{NUMBERS}qq")


class Message(NamedTuple):
    verb: str = ""
    text: str = ""
    numbers: Sequence[int] = ()
    payload: bytes | memoryview = b""


def send(pipe: IO[bytes], message: Message) -> None:
    numbers = [*message.numbers, *[0] * (NUMBERS - len(message.numbers))]
    pipe.write(LAYOUT.pack(message.verb.encode(), message.text.encode(), *numbers, len(message.payload)))
    pipe.write(message.payload)
    pipe.flush()


def receive(pipe: IO[bytes]) -> Message | None:
    """None once the other side has gone."""
    header = pipe.read(LAYOUT.size)
    if len(header) < LAYOUT.size:
        return None
    verb, text, *numbers, payload_bytes = LAYOUT.unpack(header)
    return Message(
        verb.rstrip(b"\0").decode(), text.rstrip(b"\0").decode(), numbers, pipe.read(payload_bytes)
    )
