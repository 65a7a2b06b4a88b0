"""The template language: escaping, sections, unknown values and malformed text."""

import pytest

from envbuild.codecs.pages.template import Template, literal, markup
from envbuild.limits import MAX_NESTING

NOT_KNOWN = object()


def fill(text, shown="", /, **data):
    return Template(text).filled(data, lambda value: value is not NOT_KNOWN, shown)


@pytest.mark.parametrize(
    ("text", "value", "page"),
    [
        ("<p>{{v}}</p>", "<b>&amp;", "<p>&lt;b&gt;&amp;amp;</p>"),
        ('<p title="{{v}}">', '" id="x', '<p title="&quot; id=&quot;x">'),
        ("<p title='{{v}}'>", "' id='x", "<p title='&#x27; id=&#x27;x'>"),
        ("<textarea>{{v}}</textarea>", "</textarea>", "<textarea>&lt;/textarea&gt;</textarea>"),
        ("?q={{v|url}}", "a b&c=/#\"'é", "?q=a%20b%26c%3D%2F%23%22%27%C3%A9"),
        ("?q={{v|url}}", "\ud800", "?q=%3F"),
        ('<a href="{{v}}">', "/items?a=1&b=2", '<a href="/items?a=1&amp;b=2">'),
        ('<a href="{{v}}">', "javascript:void(0)", '<a href="">'),
        ('<a HREF="{{v}}">', " Java\tScript:void(0)", '<a HREF="">'),
        ('<img src="{{v}}">', "data:text/html,x", '<img src="">'),
        ('<form action="{{v}}">', "vbscript:x", '<form action="">'),
        ("<p>{{v}}</p>", "javascript: a primer", "<p>javascript: a primer</p>"),
        ('"{{v|js}}"', "</script>", r'"\u003c/script\u003e"'),
        ('"{{v|js}}"', "\"'\\\n\u2028", r'"\u0022\u0027\u005c\u000a\u2028"'),
        ("`{{v|js}}`", "`${x}", r"`\u0060\u0024{x}`"),
        ("n = {{v|number}}", -12, "n = -12"),
        ("n = {{v|number}}", "1; go()", "n = null"),
        ("{{v}}", 0, "0"),
        ("[{{v}}]", None, "[]"),
        ("{{v}}", "{{v}} {{#v}} {{lbrace}}", "{{v}} {{#v}} {{lbrace}}"),
    ],
)
def test_a_value_is_escaped_for_its_context(text, value, page):
    assert fill(text, v=value) == (page, [])


@pytest.mark.parametrize(
    ("text", "data", "page"),
    [
        ("{{#rows}}{{v}},{{/rows}}", {"rows": [{"v": 1}, {}], "v": "outer"}, "1,outer,"),
        ("{{#rows}}x{{/rows}}", {"rows": []}, ""),
        ("{{#a}}({{#b}}{{v}}{{/b}}){{/a}}", {"a": [{"b": [{"v": 1}, {"v": 2}]}, {"b": []}]}, "(12)()"),
        ("{{#yes}}y{{/yes}}{{#no}}n{{/no}}", {"yes": True, "no": False}, "y"),
        ("{{#v='a%20b'}}y{{/v}}{{#v='a'}}n{{/v}}", {"v": "a b"}, "y"),
        ("{{#rows}}{{#v=id}}{{id}}{{/v}}{{/rows}}", {"rows": [{"id": 1}, {"id": 2}], "v": "2"}, "2"),
        ("{{#rows}}{{#v=id}}{{id}}{{/v}}{{/rows}}", {"rows": [{"id": 1}, {"id": 2}, {"id": 3}], "v": [3, 1]}, "13"),
    ],
)
def test_a_section_repeats_or_chooses(text, data, page):
    assert fill(text, **data) == (page, [])


def test_a_message_is_markup_that_is_not_filled_again():
    assert fill("<main>{{>message}}</main>", "<p>{{v}}</p>", v="x") == ("<main><p>{{v}}</p></main>", [])


@pytest.mark.parametrize(
    ("text", "data", "page", "named"),
    [
        ("[{{v}}][{{v}}]", {"v": NOT_KNOWN}, "[][]", ["/v"]),
        ("[{{v}}]", {}, "[]", ["/v"]),
        ("n = {{v|number}}", {"v": NOT_KNOWN}, "n = null", ["/v"]),
        ("[{{#rows}}x{{/rows}}]", {"rows": NOT_KNOWN}, "[]", ["/rows"]),
        ("{{#rows}}[{{v}}]{{/rows}}", {"rows": [{"v": 1}, {"v": NOT_KNOWN}]}, "[1][]", ["/rows/1/v"]),
        ("{{#rows}}[{{v}}]{{/rows}}", {"rows": [{}, {}], "v": NOT_KNOWN}, "[][]", ["/v"]),
    ],
)
def test_a_value_that_is_not_known_is_left_out_and_named(text, data, page, named):
    assert fill(text, **data) == (page, named)


@pytest.mark.parametrize("captured", ["{{v}}", "{{{v}}}", "{{#v}}", "{{lbrace}}", "{{", "a {", "{ a }", "}}"])
@pytest.mark.parametrize("as_template", [markup, literal])
def test_captured_braces_come_back_as_they_were(as_template, captured):
    assert fill(f"{as_template(captured)}{{{{v}}}}", v="!") == (f"{captured}!", [])


@pytest.mark.parametrize(
    ("text", "problem"),
    [
        ("{{", "line 1: `{{` begins no tag"),
        ("a\n{{v}", "line 2: `{{` begins no tag"),
        ("a\n\n{{ v }}", "line 3: `{{` begins no tag"),
        ("{{v|upper}}", "line 1: `{{` begins no tag"),
        ("{{v.__class__}}", "line 1: `{{` begins no tag"),
        ("a\n{{/v}}", "line 2: {{/v}} closes nothing"),
        ("{{#a}}{{#b}}\n{{/a}}{{/b}}", "line 2: {{/a}} closes nothing"),
        ("{{#a}}{{#b}}{{/b}}", "{{#a}} is never closed"),
    ],
)
def test_a_malformed_template_is_refused_with_its_cause(text, problem):
    with pytest.raises(ValueError, match=problem):
        Template(text)


@pytest.mark.parametrize("chosen", ["2", ""])
def test_a_comparison_with_a_value_that_is_not_known_is_left_out_and_named(chosen):
    template, not_known = Template("[{{#v=other}}selected{{/v}}]"), object()
    assert template.filled({"v": chosen, "other": not_known}, lambda value: value is not not_known) == (
        "[]",
        ["/other"],
    )


def test_sections_that_are_nested_too_deeply_are_refused_for_that():
    with pytest.raises(ValueError, match=r"line 1: .*(deep|nest)"):
        Template("{{#a}}" * (MAX_NESTING + 1) + "{{/a}}" * (MAX_NESTING + 1))


@pytest.mark.parametrize(("value", "shown"), [(True, "yes"), (False, "no"), ([], "no"), (NOT_KNOWN, "")])
def test_an_inverted_section_shows_only_what_is_known_not_to_hold(value, shown):
    assert fill("{{#v}}yes{{/v}}{{^v}}no{{/v}}", v=value)[0] == shown


def test_json_has_null_for_what_is_not_known_and_names_it():
    assert fill("{{v|json}}", v=[{"a": NOT_KNOWN, "b": "</"}]) == ('[{"a": null, "b": "\\u003c/"}]', ["/v/0/a"])
