"""XML as data, and data as XML."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from envbuild.codecs.bodies import decode_body
from envbuild.codecs.xml.fitting import Habits, fit
from envbuild.codecs.xml.messages import read_message
from envbuild.codecs.xml.reading import read
from envbuild.codecs.xml.tree import XSI, parse, xml_text
from envbuild.codecs.xml.writing import write
from envbuild.rules.values import UNKNOWN
from tests.support.twins import cases

ENCODED = 'xmlns:c="http://schemas.xmlsoap.org/soap/encoding/"'
RPC = "<methodResponse><params><param><value>{}</value></param></params></methodResponse>"


def fitted(*texts, charset="utf-8"):
    documents = list(map(parse, texts))
    return fit(documents, Habits(documents), charset)


@cases(
    ("text", "data"),
    {
        "kinds": ("<a><n>7</n><d>2.5</d><f>true</f></a>", {"n": 7, "d": 2.5, "f": True}),
        "other spellings": ("<a><n>007</n><d>2.50</d><f>True</f></a>", {"n": "007", "d": "2.50", "f": "True"}),
        "typed text": (f'<a xmlns:i="{XSI}"><n i:type="xsd:string">7</n></a>', {"n": "7"}),
        "attributes": ('<a id="1" xmlns="urn:a" n="x"><n>y</n></a>', {"id": 1, "@n": "x", "n": "y"}),
        "text beside an attribute": ('<a unit="kg">4</a>', {"unit": "kg", "#text": 4}),
        "null and empty": (f'<a><b xmlns:i="{XSI}" i:nil="1" /><c /><d></d></a>', {"b": None, "c": "", "d": ""}),
        "one row": ("<a><tags><tag>x</tag></tags></a>", {"tags": ["x"]}),
        "no rows": ('<a><tags type="array"/></a>', {"tags": []}),
        "rows beside other members": ("<a><b>x</b><c>y</c><c>z</c></a>", {"b": "x", "c": ["y", "z"]}),
        "escapes": ("<a>&#39;&quot;&amp;&lt;></a>", "'\"&<>"),
        "CDATA": ("<a><![CDATA[<b>]]></a>", "<b>"),
        "indented": ("<?xml version='1.0'?>\r\n<a>\r\n\t<b>x</b>\r\n</a>\r\n", {"b": "x"}),
    },
)
def test_an_answer_is_read_and_written_back(text, data):
    layout, found = fitted(text)
    assert repr(found) == repr([{"a": data}])
    assert write(found[0], layout) == (text.encode(), [])


@cases(
    ("texts", "data", "written"),
    {
        "a list seen elsewhere": (["<a><b>1</b><b>2</b></a>", "<a>\n</a>"], [5], "<a><b>5</b></a>"),
        "optional elements keep their order": (
            ["<a><x>p</x><z>p</z></a>", "<a><y>p</y><z>p</z></a>", "<a><x>p</x><y>p</y></a>"],
            {"z": 3, "y": 2, "x": 1},
            "<a><x>1</x><y>2</y><z>3</z></a>",
        ),
        "the end of CDATA": (["<a><![CDATA[x]]></a>"], "]]>", "<a>]]&gt;</a>"),
    },
)
def test_new_data_is_written_alike(texts, data, written):
    assert write({"a": data}, fitted(*texts)[0]) == (written.encode(), [])


def test_an_encoded_array_states_its_own_size():
    layout, _ = fitted(*(f'<a {ENCODED} c:arrayType="int[{size}]">{"<i>4</i>" * size}</a>' for size in (1, 2)))
    assert b'"int[3]"' in write({"a": [1, 2, 3]}, layout)[0]


@cases(
    ("data", "written", "blank"),
    {
        "unknown": ({"b": UNKNOWN}, "<a><b/></a>", "/a/b"),
        "unknown attribute": ({"n": UNKNOWN}, '<a n=""/>', "/a/n"),
        "unknown list": ({"c": UNKNOWN}, "<a/>", "/a/c"),
        "null that was never spelled": ({"b": None}, "<a><b/></a>", "/a/b"),
        "an element that was never seen": ({"d": 1}, "<a/>", "/a/d"),
        "a character that XML lacks": ({"b": "\0"}, "<a><b/></a>", "/a/b"),
    },
)
def test_what_cannot_be_written_is_empty_and_reported(data, written, blank):
    layout, _ = fitted('<a n="1"><b>x</b><c>y</c><c>z</c></a>')
    assert write({"a": data}, layout) == (written.encode(), [blank])


@given(st.text(st.characters(exclude_categories=["Cs", "Cc", "Cn"]) | st.sampled_from("\r\n\t]>&")).filter(str.strip))
def test_any_text_survives(text):
    layout, _ = fitted('<a n="x"><b>></b><c><![CDATA[x]]></c></a>', charset="iso8859-1")
    data = {"a": {"n": text, "b": text, "c": text}}
    assert read(parse(write(data, layout)[0].decode("latin-1")), layout) == data


def test_xml_rpc_keeps_the_tags_of_its_application():
    values = "<value><i4>1</i4></value><value>x</value><value><base64>eA==</base64></value>"
    layout, (data,) = fitted(text := RPC.format(f"<array><data>{values}</data></array>"))
    assert data == {"result": [1, "x", {"base64": "eA=="}]}
    assert write(data, layout) == (text.encode(), [])
    assert write({"result": UNKNOWN}, layout) == (RPC.format("").encode(), ["/result"])


@cases(
    "text",
    {
        "an entity": '<!DOCTYPE a [<!ENTITY b "c">]><a>&b;</a>',
        "an external entity": '<!DOCTYPE a [<!ENTITY b SYSTEM "b.txt">]><a>&b;</a>',
        "too deep": "<a>" * 5000 + "</a>" * 5000,
        "mixed content": "<a>x<b/></a>",
        "interleaved": "<a><b/><c/><b/></a>",
        "a page": "<html><body/></html>",
        "a drawing": '<g xmlns="http://www.w3.org/2000/svg"/>',
        "half a surrogate pair": "<a>\ud800</a>",
        "a call without a name": "<methodCall/>",
        "a value of no kind": RPC.format("<int>x</int>"),
    },
)
def test_what_is_no_data_is_not_read(text):
    assert read_message(parse(text)) is None


@pytest.mark.parametrize(
    ("raw", "content_type", "is_xml"),
    [
        (b"<a/>", "application/soap+xml; action=x", True),
        ("<?xml version='1.0' encoding='ISO-8859-1'?><a>é</a>".encode("latin-1"), "text/xml", True),
        (b"<?xml version='1.0'?><a/>", "", True),
        (b"<div/>", "", False),
        (b"<a/>", "text/html", False),
        (b"<a/>", "application/xhtml+xml", False),
        (b"<?xml version='1.0' encoding='zlib'?><a>\xe9</a>", "text/xml", False),
    ],
)
def test_which_bodies_are_xml(raw, content_type, is_xml):
    assert bool(xml_text(decode_body(raw, content_type))) == is_xml
