"""PyTorch as a contestant, for the published models: transformers' GPT-2 and torchvision's ResNet-18. They
run eagerly and in inference mode, on the files in $MODELS."""

import ctypes
import itertools
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import torch
import torchvision
import transformers
from arrays import DTYPES, Array
from safetensors.torch import load_file
from serve import Peer

MODELS = Path(os.environ["MODELS"])


def gpt2(dtype: torch.dtype) -> Any:
    """Its weights are in PyTorch's own memory, and not mapped from the file."""
    model: Any = transformers.GPT2LMHeadModel.from_pretrained(MODELS / "gpt2", local_files_only=True)
    for parameter in model.parameters():
        parameter.data = parameter.data.to(dtype, copy=True)
    return model.eval()


def lay_out_projections(model: Any, by_output: bool) -> None:
    """GPT-2 keeps them as [in, out]. examples/gpt2 may transpose them in memory, so PyTorch may too."""
    for module in model.modules():
        if isinstance(module, transformers.Conv1D):
            if not hasattr(module, "layouts"):
                module.layouts = module.weight.data, module.weight.data.T.contiguous().T
            module.weight.data = module.layouts[by_output]


class PyTorch(Peer):
    def __init__(self) -> None:
        self.description = (
            f"{torch.__version__}, {torch.backends.cpu.get_cpu_capability()} kernels, "
            f"transformers {transformers.__version__}, torchvision {torchvision.__version__}"
        )
        self.model: Any = None
        self.loaded: object = None
        self.caches: dict[tuple[int, ...], Any] = {}  # by prompt, which can take seconds to read in 16 bits

    def prepare(
        self, op: str, inputs: list[Array], arguments: Sequence[int], threads: int, variant: int
    ) -> int:
        torch.set_num_threads(threads)
        self.held = [torch.from_numpy(array).clone() for array in inputs]
        dtype = getattr(torch, list(DTYPES)[arguments[0]])
        if op == "resnet18":
            self.loaded = None
            self.start_resnet(torch.contiguous_format if variant else torch.channels_last)
            return 2
        wanted = op if op == "gpt2_half" else dtype  # a cast spoils the weights for the other rows
        if self.loaded != wanted:
            self.model, self.loaded = gpt2(dtype), wanted
            self.caches.clear()
        if op == "gpt2_half":
            self.model.float()
            ctypes.CDLL(None).malloc_trim(0)  # a model is cast once, so no freed block waits for it
            self.call = self.halve
            return 1
        lay_out_projections(self.model, by_output=variant == 1)
        self.call = self.read_prompt
        if op == "gpt2_decode":
            self.start_decoding()
        return 2

    def read_prompt(self) -> list[torch.Tensor]:
        return [self.model(self.held[0][None], logits_to_keep=1).logits.float()]

    def start_decoding(self) -> None:
        prompt, token = self.held
        text = tuple(prompt.tolist())
        if text not in self.caches:
            self.caches[text] = self.model(prompt[None], logits_to_keep=1).cache
        cache = self.caches[text]
        self.held += [tensor for layer in cache.layers for tensor in (layer.keys, layer.values)]

        def decode() -> list[torch.Tensor]:
            logits = self.model(token[None], cache=cache).logits.float()
            cache.crop(-1)
            return [logits]

        self.call = decode

    def halve(self) -> list[torch.Tensor]:
        body = self.model.half().transformer
        return [body.wpe.weight, body.h[11].mlp.c_fc.weight]

    def start_resnet(self, layout: torch.memory_format) -> None:
        self.model = torchvision.models.resnet18().eval()
        self.model.load_state_dict(load_file(MODELS / "resnet18/model.safetensors"))
        self.model.to(memory_format=layout)
        self.call = lambda: [self.model(self.held[0].contiguous(memory_format=layout))]

    def results(self) -> list[Array]:
        return [result.detach().numpy() for result in self.call()]

    def peak_bytes(self) -> int:
        """The tensors that exist before a call, and the most that the profiler sees it add."""
        state = [*self.model.parameters(), *self.model.buffers(), *self.held]
        with torch.profiler.profile(
            activities=[torch.profiler.ProfilerActivity.CPU], profile_memory=True
        ) as run:
            self.call()
        events = sorted(run.profiler.kineto_results.events(), key=lambda event: event.start_ns())
        changes = [event.nbytes() for event in events if event.name() == "[memory]"]
        return int(sum(tensor.nbytes for tensor in state) + max(itertools.accumulate(changes)))


if __name__ == "__main__":
    os.environ["KINETO_LOG_LEVEL"] = "6"  # the profiler would log each start and stop
    transformers.logging.disable_progress_bar()
    with torch.inference_mode():
        PyTorch().serve()
