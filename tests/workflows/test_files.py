import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from envbuild.workflows.template import literal, render
from envbuild.workflows.yamlfile import dump_yaml, parse_yaml
from tests.workflows.commands import envbuild

RICH = """
version: 1
name: rich
sign_in: sign-in.yaml
parameters:
  text: {example: a, default: "${seen}"}
  list: {type: array, default: [1]}
  upload: {type: file, optional: true}
credentials: {password: {env: ENVBUILD_PASSWORD}}
values: {key: {generate: uuid}}
steps:
- id: look
  path: /api/items
  query: {q: {$rison: {a: "${list}"}}}
  headers: {authorization: "Bearer ${access_token}"}
  expect: {status: [200], type: json, json: {/error: null}}
  extract:
    seen: {header: content-type, after: a, before: /}
    part: {header: content-type, segment: -1}
    maybe: {link: {a: "${key}"}, query: b, nullable: true}
    field: {field: a, form: /b, nullable: true}
    first: {json: /0/id, nullable: true}
- id: send
  method: POST
  path: /rich/${part}
  basic_auth: [a, "${password}"]
  multipart: {text: "${text}", file: "${upload}"}
  expect: {status: 303, location: /login, leaves: /x}
"""
WORDS = [
    "${text}",
    "${seen}",
    "${upload}",
    "${nothing}",
    "$json",
    "$rison",
    "sign-in.yaml",
    "rich.yaml",
    "/",
    "/-",
    "\0",
]
KEYS = ["json", "form", "text", "fallback", "kind", "cookie", "default", "type", "writes", "provides", "one_time"]
TEXT = st.text(max_size=8) | st.sampled_from([*WORDS, *KEYS, "sign-in", "/a b/é/%", "file", "GET"])
JSON = st.recursive(
    st.none() | st.booleans() | st.integers(-(10**18), 10**18) | st.floats(-1e9, 1e9).map(lambda x: round(x, 3)) | TEXT,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(TEXT, inner, max_size=3),
    max_leaves=4,
)


def places(node):
    for key in list(node) if isinstance(node, dict) else range(len(node)) if isinstance(node, list) else ():
        yield node, key
        yield from places(node[key])


@st.composite
def damaged(draw, text):
    if draw(st.integers(0, 3)) == 0:
        start = draw(st.integers(0, len(text)))
        noise = st.binary(max_size=4) | st.sampled_from(
            [b"*a", b"&a ", b"!!set ", b"\t", b'"\\U7fffffff"', b"? [", b"<<: "]
        )
        return text[:start] + draw(noise) + text[start + draw(st.sampled_from([0, 1, 9, len(text)])) :]
    document = parse_yaml(text)
    holder, key = draw(st.sampled_from(list(places(document))))
    action = draw(st.sampled_from(["replace", "replace", "remove", "add"]))
    if action == "remove":
        del holder[key]
    else:
        holder[draw(TEXT) if action == "add" and isinstance(holder, dict) else key] = draw(TEXT | JSON)
    return dump_yaml(document).encode()


def test_the_undamaged_workflow_runs(tools, app):
    (tools / "api/rich.yaml").write_text(RICH)
    assert envbuild("run", tools / "api/rich.yaml", "--url", app.url).exit_code == 0


@settings(max_examples=200, deadline=None, database=None, suppress_health_check=list(HealthCheck))
@given(data=st.data())
def test_a_damaged_workflow_never_gives_a_traceback(distilled, tools, app, data):
    files = {"rich.yaml": RICH.encode(), "sign-in.yaml": (distilled / "api/sign-in.yaml").read_bytes()}
    victim = data.draw(st.sampled_from(["rich.yaml", "rich.yaml", "rich.yaml", "sign-in.yaml"]))
    for name, content in (files | {victim: data.draw(damaged(files[victim]))}).items():
        (tools / "api" / name).write_bytes(content)
    result = envbuild("run", tools / "api/rich.yaml", "--url", app.url)
    assert result.exit_code == 0 or "error: " in result.stderr


@given(JSON)
@settings(deadline=None, database=None)
def test_any_recorded_value_survives_the_file_and_the_template(value):
    assert render(parse_yaml(dump_yaml({"v": literal(value)}).encode())["v"], {}.__getitem__) == value


def test_yaml_values_are_what_they_look_like():
    assert parse_yaml(b"[no, 2031-12-01, 012, 1:30, 7, 1.5, true, ~]") == [
        "no",
        "2031-12-01",
        "012",
        "1:30",
        7,
        1.5,
        True,
        None,
    ]


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("version: 1", "version: 2", "has format version 2"),
        ("basic_auth", "basic_atuh", "steps[1].basic_atuh: unknown key; did you mean basic_auth?"),
        ("/rich/${part}", "/rich/${parts}", "steps[1]: nothing before this step gives ${parts}; did you mean part?"),
        ("/rich/${part}", "//other.test/x", "steps[1].path: must start with one /"),
        ("/rich/${part}", "http://other.test/x", "steps[1].path: must start with one /"),
        ('"${list}"', '"${text}"', "steps[0]: nothing before this step gives ${seen}"),
        ("{authorization:", "{Host:", "cannot set the header Host"),
        ("name: rich", "name: !!python/object/apply:os.getcwd []", "rich.yaml:3:7: tags and aliases are not allowed"),
        ("name: rich", "name: a\nname: b", "the key 'name' stands twice"),
        ("{key:", "{text:", "the name text has two meanings"),
        ("sign-in.yaml", "add-item.yaml", "is not a workflow of kind sign-in"),
    ],
)
def test_a_mistake_is_named_with_its_place(tools, old, new, message):
    (tools / "api/rich.yaml").write_text(RICH.replace(old, new))
    result = envbuild("run", tools / "api/rich.yaml", "--url", "http://127.0.0.1:1", "--dry-run")
    assert (result.exit_code, message in result.stderr) == (2, True), result.stderr
