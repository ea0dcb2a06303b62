"""The oracle's ops, with every tensor on the device. It takes the arguments of tests/oracle/judge.py."""

import sys

import exchange
import judge
import sides
import torch
from calls import plain
from library import Tensor, lib


def to_device(tensor: torch.Tensor) -> Tensor:
    moved = plain.cuda(exchange.share(tensor.detach()))
    return plain.requires_grad_(moved, True) if tensor.requires_grad else moved


def to_host(tensor: Tensor) -> torch.Tensor:
    return exchange.to_torch(plain.cpu(plain.detach(tensor)))


def call_and_wait(side: sides.Library, case, call=sides.Library.call):
    """Brings the storages back, unless a kernel found fault: what it wrote is then unspecified."""
    lib.tensor_set_default_device(lib.TENSOR_CPU if side.storages else lib.TENSOR_CUDA)
    try:
        results = call(side, case)
    finally:
        lib.tensor_set_default_device(lib.TENSOR_CPU)
    plain.cuda_synchronize(lib.TENSOR_CUDA)
    for on_host, on_device in zip(side.outcome.storages, side.storages.values(), strict=True):
        on_host.copy_(to_host(on_device))
    return results


def select_ops(words: list[str], quick: bool) -> tuple[list, list]:
    """Random ops and the initial values of modules are left out, since a device draws other numbers."""
    ops = judge.entries.select(words) if words else judge.entries.BOUND
    return [judge.verdicts.op_entry(op, quick) for op in ops if not judge.binding.find(op).seeded], []


if __name__ == "__main__":
    plain.cuda_init()
    sides.Library.adopt = sides.Library.leaf = staticmethod(to_device)
    sides.Library.read = staticmethod(to_host)
    sides.Library.call = call_and_wait
    judge._select = select_ops
    print("On the emulated device, not on a GPU:")
    sys.exit(judge.main())
