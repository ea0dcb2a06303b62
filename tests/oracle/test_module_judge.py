"""The judge of modules can fail: it catches each fault in a binding of Linear, and only those."""

import dataclasses

import pytest
from calls import InexpressibleError, plain
from module_db import trials
from module_db.binding import BINDINGS
from verdicts import Tally

SOUND = BINDINGS["Linear"]


def drawn_late(*args, **kwargs):
    plain.rand([1], None)
    return SOUND.construct(*args, **kwargs)


def spoiling_its_weight(module, input):
    output = plain.detach(SOUND.forward(module, input))
    plain.zero_(plain.detach(plain.module_get(module, "weight")))
    return plain.requires_grad_(output, True)


def refusing(module, input):
    raise InexpressibleError("no such call")


def judged(monkeypatch, **changes) -> Tally:
    monkeypatch.setitem(BINDINGS, "Linear", dataclasses.replace(SOUND, **changes))
    tally = Tally("Linear")
    trials.select("Linear", quick=False)[0].judge(tally, lambda case: None)
    return tally


FAULTS = {
    "initial[weight] differs": {"construct": drawn_late},
    "results[0] differs": {"forward": lambda module, input: plain.mul(SOUND.forward(module, input), 1.1)},
    "final[weight] differs": {"forward": spoiling_its_weight},
    "gradients[input 0, order 1] differs": {
        "forward": lambda module, input: SOUND.forward(module, plain.detach(input))
    },
    "failed: tensor_": {"forward": lambda module, input: SOUND.forward(module, plain.long(input))},
}


@pytest.mark.parametrize("words", FAULTS)
def test_fault_fails_every_trial(words, monkeypatch):
    tally = judged(monkeypatch, **FAULTS[words])
    assert tally.passed == 0
    assert tally.failures
    assert all(words in failure for failure in tally.failures)


def test_what_cannot_be_expressed_is_counted(monkeypatch):
    sound = judged(monkeypatch)
    assert sound.passed > 0
    assert not sound.failures
    assert judged(monkeypatch, forward=refusing).inexpressible == {"no such call": sound.passed}
