"""Measures a program's memory, and prints the count that CI adds up."""

import subprocess
import sys

import pytest

# A child's peak starts from its parent's size, so the parent is a bare interpreter and not this one.
MEASURE = """
import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
"""


@pytest.fixture
def peak_memory():
    """Runs a command, and gives the most that it had resident at any time."""
    return lambda command: int(subprocess.check_output([sys.executable, "-S", "-c", MEASURE, *command]))


def pytest_unconfigure(config):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (
        len(stats.get(k, ())) for k in ("passed", "failed", "error", "skipped")
    )
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
