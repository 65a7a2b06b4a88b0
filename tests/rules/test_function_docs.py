from pathlib import Path

from envbuild.rules.functions import FUNCTIONS

MANUAL = Path(__file__).parents[2] / "docs" / "model.md"


def test_the_manual_lists_each_function_as_its_docstring_does():
    listed = MANUAL.read_text().partition("## Functions")[2].strip().splitlines()[2:]
    assert listed == [f"| `{each.signature}` | {each.summary} |" for each in FUNCTIONS.values()]
