"""Applications that speak XML are learned like any other, and answered in their own spelling."""

from functools import cache, partial

import pytest

import envbuild
from envbuild.review.verification import verify
from envbuild.serving.exports.openapi import openapi_document
from envbuild.serving.mcp.catalog import build_catalog
from tests.support.application import ORIGIN, Application, route
from tests.support.recorder import Call, record
from tests.support.twins import cases, learned
from tests.support.xml_apps import (
    SOAP_11,
    SOAP_12,
    Notes,
    RpcLibrary,
    SoapLibrary,
    XmlCall,
    ask,
    library_session,
    note,
    rpc,
    same_bytes,
    soap,
    xml,
)

INDEX, CREATE = "GET /notes.xml", "POST /notes.xml"
TITLES = ("Buy seeds", 'Read "Dune"', "Oil the gate")
NOTES = [
    INDEX, "GET /notes/41.xml", "GET /notes/43.xml", "GET /notes/90.xml",
    note(CREATE, title="Paint the shed", stars=2, tags=["home", "slow"]), note(CREATE, title="Call Ann", stars=9),
    note(CREATE, title="Mend socks", stars=4, tags=["wool"], done="true"), INDEX,
    note("PUT /notes/44.xml", title="Paint the barn"), "GET /notes/44.xml",
    note("PUT /notes/41.xml", stars=8, done="true"), "GET /notes/41.xml",
    "DELETE /notes/45.xml", "GET /notes/45.xml", INDEX,
]  # fmt: skip


@cache
def notes():
    return learned(Notes(*TITLES), NOTES)


@cache
def library():
    return learned(SoapLibrary(), library_session(soap))


def security(password):
    token = f"<w:Username>ann</w:Username><w:Password Type='text'>{password}</w:Password>"
    return f'<w:Security xmlns:w="urn:wss" e:mustUnderstand="1"><w:UsernameToken>{token}</w:UsernameToken></w:Security>'


@cases(
    "calls",
    {
        "ids count up": [note(CREATE, title="Rake", stars=1), note(CREATE, title="Mow", stars=5, tags=["one"]), INDEX],
        "escaping": [note(CREATE, title='Fish & "chips" <é>', stars=1), "GET /notes/44.xml"],
        "a title that looks like a number": [note(CREATE, title="0070", stars=1), note(CREATE, title="true", stars=1)],
        "update": [note("PUT /notes/43.xml", title="Oil it", done="true"), "GET /notes/43.xml", INDEX],
        "down to no rows": [each for key in (41, 42, 43) for each in (f"DELETE /notes/{key}.xml", INDEX)],
        "missing": ["GET /notes/63.xml"],
    },
)
def test_plain_xml_follows_writes(calls):
    same_bytes(notes().twins(), *calls)


@cases(
    "call",
    {
        "a number in another spelling": note(CREATE, title="Rake", stars="007"),
        "an element that was never sent": XmlCall("PUT /notes/41.xml", "<note><due/></note>"),
        "a DTD": XmlCall("PUT /notes/41.xml", '<!DOCTYPE note [<!ENTITY a "b">]><note><title>&a;</title></note>'),
        "ill-formed": XmlCall("PUT /notes/41.xml", "<note><title>Rake</note>"),
    },
)
def test_xml_of_unknown_effect_is_withheld(call):
    body, headers = call.encoded()
    request = envbuild.Request(*call.line.split(), tuple(headers.items()), body)
    assert notes().twins().sandbox.handle(request).source == "withheld"


def test_a_list_that_was_only_seen_with_one_row_is_a_list():
    calls = [INDEX, "DELETE /notes/41.xml", INDEX]
    for key, title in enumerate(["Paint the shed", "Call Ann", "Mend socks"], 42):
        calls += [note(CREATE, title=title, stars=key % 7 + 2), INDEX, f"DELETE /notes/{key}.xml"]
    twins = learned(Notes("Buy seeds"), calls).twins()
    same_bytes(twins, "DELETE /notes/41.xml", INDEX, note(CREATE, title="Rake", stars=1), INDEX)


def test_a_withheld_field_is_empty_and_named():
    class Checked(Notes):
        def lines(self, note):
            *lines, end = super().lines(note)
            return [*lines, f"  <check>{sum(note['title'].encode()) ** 3 % 9973}</check>", end]

    _, answer = ask(learned(Checked(*TITLES), NOTES).twins(), note(CREATE, title="Rake", stars=1))
    assert answer.header("x-envbuild-withheld") == "/note/check"
    assert b"<title>Rake</title>" in answer.body
    assert b"<check/>" in answer.body


def test_an_address_that_answers_in_json_or_xml_follows_accept():
    class Either(Notes):
        @route("GET /notes/{id}")
        def either(self, key):
            return self.show(key) if "xml" in self.headers["accept"] else self.find(key)

    def read(key, kind):
        return Call(f"GET /notes/{key}", headers={"accept": f"application/{kind}"})

    calls = [INDEX, *(read(key, kind) for key in (41, 42) for kind in ("json", "xml"))]
    twins = learned(Either(*TITLES), calls).twins()
    same_bytes(twins, read(43, "xml"))
    twins.agree(read(43, "json"))


@cases(
    ("application", "call"),
    {
        "SOAP 1.1": (SoapLibrary(), soap),
        "SOAP 1.2": (SoapLibrary(), partial(soap, version=SOAP_12)),
        "faults with status 200": (SoapLibrary(200), soap),
        "XML-RPC": (RpcLibrary(), rpc),
    },
)
def test_procedures_follow_writes(application, call):
    same_bytes(
        learned(application, library_session(call)).twins(),
        call("AddBook", title="Tin & Lead", pages=33),
        call("RenameBook", id=13, title="The First Ferry"),
        call("GetBook", id=13),
        call("DeleteBook", id=11),
        call("GetBook", id=11),
        call("ListBooks"),
    )


def test_each_version_of_soap_is_answered_in_its_own():
    newer = partial(soap, version=SOAP_12)
    twins = learned(SoapLibrary(), [newer("GetBook", id=11), newer("GetBook", id=13), *library_session(soap)]).twins()
    same_bytes(twins, soap("RenameBook", id=13, title="Ferries"), newer("GetBook", id=13), soap("GetBook", id=13))


def test_prefixes_and_layout_of_a_client_do_not_matter():
    body = f"""<?xml version="1.0"?>
    <Envelope xmlns="{SOAP_11}">
      <Body><GetBook xmlns="urn:books">
        <!-- Optional: --><id xmlns=""><![CDATA[13]]></id>
      </GetBook></Body>
    </Envelope>"""
    same_bytes(library().twins(), XmlCall("POST /soap", body))


@cases("odd", {"namespace": {"namespace": "urn:other"}, "header": {"header": "<Tenant>b</Tenant>"}})
def test_a_call_in_another_context_is_withheld(odd):
    assert ask(library().twins(), soap("GetBook", id=11, **odd))[1].source == "withheld"


def test_security_headers_are_credentials(tmp_path):
    signed = partial(soap, header=security("Xk29vLq8wPz4"))
    calls = [soap("GetBook", id=11, header=security("not-the-password")), *library_session(signed)]
    capture = record(tmp_path / "a.har", SoapLibrary(), calls)
    envbuild.learn(capture, tmp_path / "out", "app")
    assert not any(b"Xk29vLq8wPz4" in each.read_bytes() for each in (tmp_path / "out").rglob("*.*"))
    verdicts = verify(envbuild.load(tmp_path / "out/app"), [capture], by_rule=True).verdicts
    assert [each.outcome for each in verdicts] == ["withheld", *["agree"] * (len(calls) - 1)]
    same_bytes(learned(SoapLibrary(), calls).twins(), soap("GetBook", id=11, header=security("another")))


def test_a_procedure_may_leave_the_id_out_of_its_answer():
    class Terse(SoapLibrary):
        def GetTitle(self, id):
            return {"title": self.GetBook(id)["title"]}

        def RenameTitle(self, id, title):
            return self.RenameBook(id, title)

    read, rename = partial(soap, "GetTitle"), partial(soap, "RenameTitle")
    calls = [read(id=11), read(id=12), rename(id=11, title="Salt Seas"), read(id=11)]
    same_bytes(learned(Terse(), calls).twins(), rename(id=12, title="Wasps"), read(id=12), read(id=11))


def test_a_procedure_about_a_known_entity_makes_no_entity_of_its_own():
    class Terse(SoapLibrary):
        def GetCover(self, id):
            return {"lettering": self.GetBook(id)["title"]}

    calls = [soap("GetCover", id=11), soap("GetCover", id=13), *library_session(soap)]
    twins = learned(Terse(), calls).twins()
    same_bytes(twins, soap("GetCover", id=13), soap("RenameBook", id=13, title="Ferries"))
    assert b"The Last Ferry" not in ask(twins, soap("GetCover", id=13))[1].body


def test_a_mask_names_an_element(tmp_path):
    report = envbuild.learn(record(tmp_path / "a.har", Notes(*TITLES), NOTES), tmp_path / "out", "app", mask=["title"])
    assert not [each for each in report.warnings if each.code == "unmatched-mask"]
    assert not any(b"Oil the gate" in each.read_bytes() for each in (tmp_path / "out").rglob("*.*"))


def test_an_address_is_moved_to_the_stand_in_but_a_namespace_is_not():
    class Fixed(Application):
        @route("GET /where")
        def show(self):
            return xml(200, f'<at xmlns="{ORIGIN}/ns">{ORIGIN}/soap</at>')

    request = envbuild.Request("GET", "/where", origin="http://127.0.0.1:9")
    answer = learned(Fixed(), ["GET /where"]).twins().sandbox.handle(request)
    assert answer.body.decode() == f'<at xmlns="{ORIGIN}/ns">http://127.0.0.1:9/soap</at>'


@cases(
    "text",
    {
        "mixed content": "<p>Some <b>bold</b> words</p>",
        "interleaved": "<log><a>1</a><b>2</b><a>3</a></log>",
        "a description of a service": '<definitions xmlns="http://schemas.xmlsoap.org/wsdl/" name="a"/>',
        "a comment": "<note id='1'><!-- why --><title>Rake</title></note>",
    },
)
def test_xml_that_is_no_data_is_served_as_recorded(text):
    class Fixed(Application):
        @route("GET /notes/{id}")
        def show(self, key):
            return xml(200, text)

    _, answer = ask(learned(Fixed(), ["GET /notes/1"]).twins(), "GET /notes/1")
    assert (answer.source, answer.body) == ("recording", text.encode())


def test_a_model_that_reads_no_xml_finds_its_recordings_by_the_text(monkeypatch):
    calls = [soap("GetBook", id=11), soap("GetBook", id=12)]
    with monkeypatch.context() as earlier:
        earlier.setattr("envbuild.environments.engine.calls.xml_text", lambda body: "")
        earlier.setattr("envbuild.learn.structure.routes.xml_answers.xml_text", lambda body: "")
        lesson = learned(SoapLibrary(), calls)
    assert [each.variant for each in lesson.environment.model.operations] == [""]
    same_bytes(lesson.twins(), calls[0])


@pytest.mark.parametrize(("pages", "wrong"), [(98, False), (99, True)])
def test_verify_compares_xml(tmp_path, pages, wrong):
    envbuild.learn(record(tmp_path / "a.har", SoapLibrary(), library_session(soap)), tmp_path, "app")
    later = SoapLibrary()
    later.books[12]["pages"], later.last = pages, 500
    calls = [soap("AddBook", title="Tin", pages=3), soap("GetBook", id=501), soap("GetBook", id=12)]
    verdicts = verify(envbuild.load(tmp_path / "app"), [record(tmp_path / "b.har", later, calls)]).verdicts
    assert [each.outcome for each in verdicts] == ["agree", "agree", "wrong" if wrong else "agree"]
    assert [each.pointer for each in verdicts[2].differences] == ["/body/result/pages"] * wrong


def test_tools_and_exports_describe_xml_operations():
    environment = library().environment
    call = build_catalog(environment.model)["get_book"].call({"id": "12"})
    answer, _ = environment.sandbox().respond(envbuild.Request("POST", "/soap"), call)
    assert b"<title>Winter Bees</title>" in answer.body
    described = openapi_document(environment)["paths"]["/soap"]["post"]
    assert [*described["requestBody"]["content"], *described["responses"]["200"]["content"]] == ["application/xml"] * 2
