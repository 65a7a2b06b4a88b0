import re
from pathlib import Path

from envbuild.workflows.model import Part
from tests.workflows.commands import run

FORMAT = (Path(__file__).parents[2] / "docs/workflow-format.md").read_text(encoding="utf-8")


def test_every_key_is_documented():
    keys = {field.alias or name for part in Part.__subclasses__() for name, field in part.model_fields.items()}
    assert sorted(key for key in keys if f"`{key}`" not in FORMAT) == []


def test_the_documented_workflow_runs(tools, app):
    (workflow := tools / "site/documented.yaml").write_text(re.search(r"```yaml\n(.*?)```", FORMAT, re.DOTALL)[1])
    run(workflow, app, title="From the manual")
    assert app.notes[0]["title"] == "From the manual"
