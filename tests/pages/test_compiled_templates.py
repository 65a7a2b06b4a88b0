"""A template's closures write what a plain walk over its parts writes."""

import json
from collections import ChainMap
from pathlib import Path
from urllib.parse import unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envbuild import effort, pointers
from envbuild.codecs.pages.template import Template
from envbuild.rules.values import ABSENT, UNKNOWN

PAGES = sorted((Path(__file__).parents[2] / "environments" / "gitea" / "pages").glob("*.html"))
MESSAGE = "<p>Saved</p>"


def text_of(value):
    return value if type(value) is str else str(value) if type(value) in (int, float) else ""


def with_nulls(value, pointer, unknown):
    if value is UNKNOWN:
        unknown.append(pointer)
        return None
    if type(value) is dict:
        return {name: with_nulls(each, pointer + pointers.join([name]), unknown) for name, each in value.items()}
    if type(value) is list:
        return [with_nulls(each, f"{pointer}/{at}", unknown) for at, each in enumerate(value)]
    return value


def walked(parts, data, pointer, unknown):
    for part in parts:
        if isinstance(part, str):
            yield part
        elif part.sign == ">":
            yield MESSAGE
        elif lacking := [each for each in part.reads if data.get(each, UNKNOWN) is UNKNOWN]:
            unknown += [f"{pointer * (each in data.maps[0])}/{each}" for each in lacking]
            yield part.escape("")
        else:
            yield from shown(part, data[part.name], data, pointer, unknown)


def shown(tag, value, data, pointer, unknown):
    if tag.is_json:
        yield tag.escape(json.dumps(with_nulls(value, f"/{tag.name}", unknown)))
    elif not tag.sign:
        yield tag.escape(text_of(value))
    elif tag.sign == "^":
        yield from walked([] if value else tag.inner, data, pointer, unknown)
    elif tag.equals is not None:
        other = unquote(tag.equals[1:-1]) if tag.equals[0] == "'" else text_of(data.get(tag.equals))
        if other in map(text_of, value if type(value) is list else [value]):
            yield from walked(tag.inner, data, pointer, unknown)
    elif type(value) is list:
        for at, row in enumerate(value):
            place = f"{pointer}/{tag.name}/{at}"
            if row is UNKNOWN:
                unknown.append(place)
            else:
                yield from walked(tag.inner, data.new_child(row if type(row) is dict else {}), place, unknown)
    elif value:
        yield from walked(tag.inner, data, pointer, unknown)


def plainly(template, data):
    unknown = []
    return "".join(walked(template.parts, ChainMap(data), "", unknown)), list(dict.fromkeys(unknown))


def by_closures(template, data):
    return template.filled(data, lambda value: value is not UNKNOWN, MESSAGE)


NAMES = st.sampled_from("abc")
SCALARS = [UNKNOWN, None, True, False, 0, 7, 1.5, "", "7", "x y", "<é&'\">", "javascript:go()"]
ROWS = st.dictionaries(NAMES, st.sampled_from([*SCALARS, [], ["7", UNKNOWN], [{"a": 1}, {"b": UNKNOWN}]]))
VALUES = st.sampled_from(SCALARS) | ROWS | st.lists(ROWS | st.sampled_from(SCALARS), max_size=3)
PIECES = st.sampled_from(["text ", '<a href="', "{{lbrace}}", "{{>message}}"]) | st.builds(
    lambda name, context: "{{" + name + context + "}}", NAMES, st.sampled_from(["", "|url", "|js", "|json", "|number"])
)


def sections(inner):
    def section(sign, name, test, text):
        return "{{" + sign + name + test + "}}" + text + "{{/" + name + "}}"

    tests = st.sampled_from(["", "", "", "=b", "='7'", "='x%20y'", "=''", "|json"])
    return st.lists(inner | st.builds(section, st.sampled_from("##^"), NAMES, tests, inner), max_size=4).map("".join)


@settings(max_examples=200, derandomize=True, deadline=None, database=None)
@given(sections(sections(PIECES)), st.lists(st.dictionaries(NAMES, VALUES, min_size=2), min_size=2, max_size=2))
def test_closures_write_what_a_walk_writes(text, pages):
    template = Template(text)
    for data in pages:
        expected = plainly(template, data)
        with pytest.MonkeyPatch.context() as patch:
            patch.setattr(effort, "MAX_CHARACTERS", len(expected[0]))
            assert by_closures(template, data) == expected
            patch.setattr(effort, "MAX_CHARACTERS", len(expected[0]) - 1)
            with pytest.raises(effort.TooCostlyError):
                by_closures(template, data)


@pytest.mark.parametrize("value", ["<7>", [{}, UNKNOWN, {}], [], UNKNOWN, ABSENT])
def test_all_templates_of_a_real_environment_are_alike(value):
    assert PAGES
    for template in (Template(each.read_text(encoding="utf-8")) for each in PAGES):
        data = dict.fromkeys(template.names, value)
        assert by_closures(template, data) == plainly(template, data)
