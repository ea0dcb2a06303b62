"""The table of names is the one that the bindings give."""

from pathlib import Path

import names


def test_page_is_current():
    committed = (Path(__file__).parents[2] / "docs" / "pytorch-names.md").read_text()
    assert committed == names.page(), "run make pytorch-names"
