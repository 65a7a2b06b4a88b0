"""Small applications that speak XML, and a comparison of their bytes with a stand-in's."""

import re
import xmlrpc.client
from xml.etree import ElementTree
from xml.sax.saxutils import escape

import envbuild
from tests.support.application import Application, Refused, Reply, route
from tests.support.recorder import Call

SOAP_11, SOAP_12 = "http://schemas.xmlsoap.org/soap/envelope/", "http://www.w3.org/2003/05/soap-envelope"
XSI = "http://www.w3.org/2001/XMLSchema-instance"


class XmlCall(Call):
    def encoded(self):
        return self.body.encode(), {"content-type": "text/xml; charset=utf-8", **self.headers}


def xml(status, text):
    return Reply(status, text.encode(), {"content-type": "application/xml; charset=utf-8"})


def elements(fields, prefix=""):
    def inner(value):
        return "".join(elements({"tag": each}, prefix) for each in value) if type(value) is list else escape(str(value))

    return "".join(f"<{prefix}{name}>{inner(value)}</{prefix}{name}>" for name, value in fields.items())


def ask(twins, written):
    """The application's reply and the stand-in's answer."""
    call = Call.of(written)
    body, headers = call.encoded()
    reply = twins.application.handle(*call.line.split(" ", 1), call.body, call.headers)
    return reply, twins.sandbox.handle(envbuild.Request(*call.line.split(" ", 1), tuple(headers.items()), body))


def same_bytes(twins, *calls):
    for call in calls:
        reply, answer = ask(twins, call)
        expected, actual = (reply.status, reply.encoded()[0], ()), (answer.status, answer.body, answer.withheld)
        assert actual == expected, f"{call}\n  expected {expected}\n  actual   {actual}"


class Notes(Application):
    """Plain XML, indented, with the attributes that Rails writes."""

    def __init__(self, *titles):
        self.notes, self.last = {}, 40
        for at, title in enumerate(titles):
            self.add(title, 3 + 7 * at % 5, at == 1, ["old", "kept"][:at])

    def add(self, title, stars, done, tags):
        self.last += 1
        self.notes[self.last] = {"id": self.last, "title": title, "stars": stars, "done": done, "tags": tags}
        return self.notes[self.last]

    def lines(self, note):
        tags = [f"    <tag>{each}</tag>" for each in note["tags"]]
        return [
            f'<note id="{note["id"]}">',
            f"  <title>{escape(note['title'], {chr(34): '&quot;'})}</title>",
            f'  <stars type="integer">{note["stars"]}</stars>',
            f"  <done>{str(note['done']).lower()}</done>",
            '  <due nil="true"/>',
            *(['  <tags type="array">', *tags, "  </tags>"] if tags else ['  <tags type="array"/>']),
            "</note>",
        ]

    def document(self, status, lines):
        return xml(status, "\n".join(['<?xml version="1.0" encoding="UTF-8"?>', *lines, ""]))

    def find(self, key):
        if int(key) not in self.notes:
            refusal = Refused(404, None)
            refusal.reply = self.document(404, ["<errors>", f"  <error>No note {key}</error>", "</errors>"])
            raise refusal
        return self.notes[int(key)]

    def sent(self):
        kinds = {"title": str, "stars": int, "done": "true".__eq__}
        return {
            each.tag: [tag.text for tag in each] if each.tag == "tags" else kinds[each.tag](each.text or "")
            for each in ElementTree.fromstring(self.body)
        }

    @route("GET /notes.xml")
    def index(self):
        rows = [f"  {line}" for note in self.notes.values() for line in self.lines(note)]
        opening = f'<notes total="{len(self.notes)}"'
        return self.document(200, [f"{opening}>", *rows, "</notes>"] if rows else [f"{opening}/>"])

    @route("GET /notes/{id}.xml")
    def show(self, key):
        return self.document(200, self.lines(self.find(key)))

    @route("POST /notes.xml")
    def create(self):
        return self.document(201, self.lines(self.add(**{"done": False, "tags": [], **self.sent()})))

    @route("PUT /notes/{id}.xml")
    def update(self, key):
        self.find(key).update(self.sent())
        return Reply(204)

    @route("DELETE /notes/{id}.xml")
    def delete(self, key):
        del self.notes[self.find(key)["id"]]
        return Reply(204)


def note(line, **fields):
    return XmlCall(line, f"<note>{elements(fields)}</note>")


class Library(Application):
    """Procedures on books, which a subclass puts on the wire. A missing book is a `KeyError`."""

    def __init__(self):
        self.books, self.last = {}, 10
        for title, pages in [("Salt Roads", 212), ("Winter Bees", 98), ("The Last Ferry", 340)]:
            self.AddBook(title, pages)

    def ListBooks(self):
        return list(self.books.values())

    def GetBook(self, id):
        return self.books[int(id)]

    def AddBook(self, title, pages):
        self.last += 1
        self.books[self.last] = {"id": self.last, "title": title, "pages": int(pages)}
        return self.books[self.last]

    def RenameBook(self, id, title):
        self.GetBook(id)["title"] = title
        return True

    def DeleteBook(self, id):
        return bool(self.books.pop(int(id)))


class SoapLibrary(Library):
    def __init__(self, fault_status=500):
        super().__init__()
        self.fault_status = fault_status

    @route("POST /soap")
    def serve(self):
        envelope = ElementTree.fromstring(self.body)
        version, (operation,) = envelope.tag[1:].partition("}")[0], envelope.find("{*}Body")
        name = operation.tag.partition("}")[2]
        if "not-the-password" in self.body:
            return self.fault(version, "FailedAuthentication", "Who are you?")
        try:
            result = getattr(self, name)(**{each.tag.rpartition("}")[2]: each.text for each in operation})
        except KeyError as missing:
            return self.fault(version, "Client", f"Book {missing} not found")
        rows = result if type(result) is list else [result]
        shown = (f'{elements(row)}<isbn xsi:nil="true"/>' if type(row) is dict else "true" for row in rows)
        returned = "".join(f"<return>{each}</return>" for each in shown)
        opening = f'<b:{name}Response xmlns:b="urn:books"'
        return self.wrap(200, version, f"{opening}>{returned}</b:{name}Response>" if rows else f"{opening}/>")

    def fault(self, version, code, text):
        old = f"<faultcode>S:{code}</faultcode><faultstring>{text}</faultstring>"
        new = f'<S:Code><S:Value>S:{code}</S:Value></S:Code><S:Reason><S:Text xml:lang="en">{text}</S:Text></S:Reason>'
        return self.wrap(self.fault_status, version, f"<S:Fault>{old if version == SOAP_11 else new}</S:Fault>")

    def wrap(self, status, version, payload):
        return xml(status, f'<S:Envelope xmlns:S="{version}" xmlns:xsi="{XSI}"><S:Body>{payload}</S:Body></S:Envelope>')


def soap(name, version=SOAP_11, header="", namespace="urn:books", **fields):
    payload = f'<n:{name} xmlns:n="{namespace}">{elements(fields)}</n:{name}>'
    body = f'<e:Envelope xmlns:e="{version}"><e:Header>{header}</e:Header><e:Body>{payload}</e:Body></e:Envelope>'
    return XmlCall("POST /soap", body)


class RpcLibrary(Library):
    @route("POST /RPC2")
    def serve(self):
        arguments, name = xmlrpc.client.loads(self.body)
        try:
            result = (getattr(self, name)(*arguments),)
        except KeyError as missing:
            result = xmlrpc.client.Fault(4, f"Book {missing} not found")
        return xml(200, re.sub(r"(?<=>)\n", "", xmlrpc.client.dumps(result, methodresponse=True)))


def rpc(name, **fields):
    return XmlCall("POST /RPC2", xmlrpc.client.dumps(tuple(fields.values()), name))


def library_session(call):
    return [
        call("ListBooks"), call("GetBook", id=11), call("GetBook", id=12), call("GetBook", id=77),
        call("AddBook", title="Paper Moons", pages=150), call("AddBook", title="Glass Hours", pages=61),
        call("AddBook", title="Dry Rivers", pages=407), call("GetBook", id=14), call("ListBooks"),
        call("RenameBook", id=12, title="Summer Bees"), call("GetBook", id=12),
        call("RenameBook", id=15, title="Glass Years"), call("GetBook", id=15),
        call("DeleteBook", id=14), call("GetBook", id=14), call("ListBooks"),
    ]  # fmt: skip
