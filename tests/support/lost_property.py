"""The example's lost property office and its stand-in, used side by side."""

import httpx

from envbuild.testing import Transport
from examples.lost_property.app import PASSWORD, USER, Office
from examples.lost_property.recording import Visitor, sign_in, teach, values_of

CAPTURE = "session.har"
TUBA = {"name": "Dented tuba", "notes": "Still in tune", "place_id": "2", "status": "claimed"}
QUERIES = [
    {"q": "tuba"},
    {"q": "TED TU"},
    {"q": "ss"},
    {"q": "harpsichord"},
    {"status": "claimed"},
    {"status": "waiting"},
    {"q": "t", "status": "claimed"},
]


def signed_in(transport):
    sign_in(visitor := Visitor(transport), USER, PASSWORD)
    return visitor


def recorded_session():
    teach(visitor := signed_in(httpx.WSGITransport(Office())))
    return visitor


def texts(visitor, selector):
    """What a person reads in each of these elements."""
    page = visitor.page
    page.strip_tags(["script"])
    return [" ".join(each.text(separator=" ").split()) for each in page.css(selector)]


def withheld(visitor):
    return visitor.answer.headers.get("x-envbuild-withheld", "")


def _shown(visitor, selector):
    page = visitor.page
    forms = [
        (form.attributes["action"], values_of(form)) for form in page.css(f"form:is({selector}), :is({selector}) form")
    ]
    return {
        "status": visitor.answer.status_code,
        "address": str(visitor.answer.url),
        "texts": texts(visitor, selector),
        "links": [each.attributes for each in page.css(f":is({selector}) a")],
        "forms": [(action, values | {"csrf_token": bool(values.get("csrf_token"))}) for action, values in forms],
    }


class SideBySide:
    """Does each thing in the application and in a sandbox."""

    def __init__(self, sandbox):
        self.sandbox = sandbox
        self.real, self.stand_in = signed_in(httpx.WSGITransport(Office())), signed_in(Transport(sandbox))

    def open(self, address):
        self.real.open(address)
        self.stand_in.open(address)

    def submit(self, button, /, **fields):
        self.real.submit(button, **fields)
        self.stand_in.submit(button, **fields)

    def save(self, address, **fields):
        self.open(address)
        self.submit("Save", **fields)

    def add_items(self, count):
        for number in range(count):
            self.save("/items/new", **TUBA | {"name": f"Juggling club {'ABCDEFGHIJKL'[number]}"})

    def delete(self, key):
        self.open(f"/items/{key}")
        self.submit("Delete")

    def agreed(self, selector="html"):
        """The texts of these elements, which must be the same on both sides, as must their links and forms."""
        expected, served = _shown(self.real, selector), _shown(self.stand_in, selector)
        assert served == expected, f"withheld: {withheld(self.stand_in)}\nserved:   {served}\nexpected: {expected}"
        return served["texts"]

    def assert_agree(self, selector="html"):
        assert self.agreed(selector), f"neither page has {selector}"
