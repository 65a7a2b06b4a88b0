"""YAML is loaded as plain data, within limits."""

import pytest

from envbuild.errors import EnvbuildError
from envbuild.safe_yaml import compose_yaml, load_yaml

LAUGHS = "a0: &a0 [x, x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}, *a{n - 1}]\n" for n in range(1, 60))
CHAIN = "a0: &a0 [x]\n" + "".join(f"a{n}: &a{n} [*a{n - 1}]\n" for n in range(1, 300))


def test_ordinary_aliases_work_and_dates_stay_text():
    assert load_yaml("a: &x {day: 2030-01-01}\nb: *x", "f") == {"a": {"day": "2030-01-01"}, "b": {"day": "2030-01-01"}}


def test_nodes_know_their_lines():
    assert [key.start_mark.line for key, _ in compose_yaml("a: 1\n\nb: 2", "f").value] == [0, 2]


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        pytest.param(LAUGHS, "aliases expand past the limit", id="alias-bomb"),
        pytest.param(CHAIN, "aliases nest more than", id="alias-chain"),
        pytest.param("&a [*a]", "refers to itself", id="cycle"),
        pytest.param("[" * 100_000, "nest", id="deep"),
        pytest.param("a: 1\nb: !!python/name:hunter2.x ''", "line 2", id="object"),
        pytest.param("a: !!int hunter2", "does not allow", id="wrong-tag"),
        pytest.param("a: 1\nb: 'hunter2", "line", id="unclosed"),
    ],
)
def test_refusals_name_the_file_and_quote_nothing(text, cause):
    with pytest.raises(EnvbuildError, match=rf"model\.yaml.*{cause}") as raised:
        load_yaml(text, "model.yaml")
    assert "hunter2" not in raised.value.message
