"""The judge can fail: it catches each fault that faults.c plants, and only those."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
FAULTS = {
    "rad2deg": r"plain: .*\n +result 0 differs",
    "square": r"plain, gradient: .*\n +gradient 0 differs",
    "sinh": r"second gradient: .*\n +gradient 0 differs",
    "mT": "is a copy, not a view",
    "signbit": r"is uint8\[.*\], not bool",
    "isnan": "changed the storage of argument 0",
    "fliplr": "leaked",
    "trace": "succeeded, where PyTorch says",
    "flipud": "SIGSEGV",
}


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    header, library = (Path(os.environ[name]).resolve() for name in ("TENSOR_HEADER", "TENSOR_LIBRARY"))
    faulty = tmp_path_factory.mktemp("faults") / "libfaulty.so"
    command = ["cc", "-shared", "-fPIC", f"-I{header.parent}", HERE / "faults.c", library, "-o", faulty]
    subprocess.run(command, check=True)
    return subprocess.run(
        [sys.executable, HERE / "judge.py", "--quick", "--show=1000", "--only", ",".join([*FAULTS, "cos"])],
        env=os.environ | {"TENSOR_LIBRARY": str(faulty)},
        capture_output=True,
        text=True,
    )


@pytest.mark.parametrize("name", FAULTS)
def test_fault_is_reported(run, name):
    section = re.search(rf"^{name} .*\n((?: .*\n)*)", run.stdout, re.MULTILINE)
    assert re.search(FAULTS[name], section[1])


def test_run_fails_and_the_sound_op_passes(run):
    assert run.returncode == 1
    assert run.stdout.endswith(f"1 passed, {len(FAULTS)} failed, 0 skipped\n")
