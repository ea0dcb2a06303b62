"""What every test here shares: a scope that must leak nothing, and the count that CI adds up."""

import library
import pytest


@pytest.fixture(autouse=True)
def _scope():
    with library.scope():
        yield
    library.lib.tensor_clear_error()


def pytest_unconfigure(config):
    stats = config.pluginmanager.get_plugin("terminalreporter").stats
    passed, failed, errors, skipped = (
        len(stats.get(k, ())) for k in ("passed", "failed", "error", "skipped")
    )
    print(f"{passed} passed, {failed + errors} failed, {skipped} skipped")
