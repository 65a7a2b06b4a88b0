"""What `learn` prints and writes for captures with secrets and personal data."""

import json
from pathlib import Path

from click.testing import CliRunner

from envbuild.capture.read import read_captures
from envbuild.cli import main
from tests.secrets.traffic import TOKEN
from tests.warnings.scenarios import found, written

DATASET = Path(__file__).parents[2] / "datasets/saved-values"
DATASET_TOKEN = "nT4vQ8xLw2Rk7ZpB5mYc9HdJ"


def learn(source, output, *options):
    """The warnings' codes, and everything that was printed or written."""
    arguments = ["learn", str(source), "-o", str(output), "--name", "app", "--json", *options]
    result = CliRunner().invoke(main, arguments, catch_exceptions=False)
    files = "".join(path.read_text() for path in output.rglob("*") if path.is_file())
    return [each["code"] for each in json.loads(result.stdout)["warnings"]], result.output + files


def test_the_shipped_evidence_is_learned_with_its_warning_and_without_its_token(tmp_path):
    codes, everything = learn(DATASET, tmp_path)
    assert codes == ["credential-named-saved-values"]
    assert "Reading list" in everything
    assert DATASET_TOKEN in repr(read_captures([DATASET]))
    assert DATASET_TOKEN not in everything


def test_a_secret_only_in_html_and_a_masked_field_reach_no_file(tmp_path):
    def get(path, text):
        response = {"status": 200, "content": {"text": text}}
        return {"request": {"method": "GET", "url": f"https://shop.test{path}"}, "response": response}

    page = f'<html><a href="/trash?id=1&amp;_nonce={TOKEN}">Trash</a></html>'
    people = json.dumps([{"id": 1, "email": "ines@mail.test"}, {"id": 2, "email": "bo@mail.test"}])
    har = written(tmp_path / "a.har", {"log": {"entries": [get("/", page), get("/api/people", people)]}})

    codes, everything = learn(har, tmp_path / "plain")
    assert "_nonce=redacted" in everything
    assert TOKEN not in everything
    assert "personal-data" in codes
    assert "personal-data" in found(tmp_path / "plain")

    codes, everything = learn(har, tmp_path / "masked", "--mask", "email")
    assert "mail.test" not in everything
    assert "personal-data" not in [*codes, *found(tmp_path / "masked")]
