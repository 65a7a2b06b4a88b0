"""One address book behind several styles of API: envelopes, views, renamed fields, RPC and GraphQL."""

from typing import ClassVar

import pytest

from tests.support.application import Application, Refused, Reply, long_ago, one, only, route
from tests.support.twins import cases, learned

PEOPLE = [("Ines Duarte", "Porto"), ("Bruno Keller", "Basel"), ("Chidi Okafor", "Enugu"), ("Dara Quinn", "Sligo")]


class AddressBook(Application):
    missing: ClassVar = {}

    def __init__(self):
        self.contacts = [
            {"id": 101 + at, "name": name, "city": city, "since": long_ago(at)}
            for at, (name, city) in enumerate(PEOPLE)
        ]
        self.last = 104

    def get(self, key):
        return one(self.contacts, "id", key, self.missing)

    def add(self, name, city):
        self.last += 1
        self.contacts.append({"id": self.last, "name": name, "city": city, "since": self.stamp()})
        return self.contacts[-1]

    def move(self, key, city):
        self.get(key)["city"] = city
        return self.get(key)

    def drop(self, key):
        self.contacts.remove(self.get(key))


class Enveloped(AddressBook):
    """Rows, items and the answers to writes differ, and fields are sent under other names."""

    missing: ClassVar = {"success": False, "error": {"code": "NOT_FOUND"}}

    @route("GET /rest/contacts")
    def index(self):
        return {"success": True, "payload": {"contacts": [only(each, "id", "name") for each in self.contacts]}}

    @route("GET /rest/contacts/{id}")
    def show(self, key):
        held = self.get(key)
        return {"success": True, "payload": {**only(held, "id", "name", "since"), "address": only(held, "city")}}

    @route("POST /rest/contacts")
    def create(self):
        made = self.add(self.body["contact"]["fullName"], self.body["contact"]["town"])
        return Reply(201, {"success": True, "payload": {"id": made["id"]}})

    @route("PUT /rest/contacts/{id}")
    def update(self, key):
        self.move(key, self.body["contact"]["town"])
        return {"success": True}

    @route("DELETE /rest/contacts/{id}")
    def delete(self, key):
        self.drop(key)
        return {"success": True}

    @staticmethod
    def calls():
        return (
            "GET /rest/contacts",
            lambda key: f"GET /rest/contacts/{key}",
            lambda name, city: ("POST /rest/contacts", {"contact": {"fullName": name, "town": city}}),
            lambda key, city: (f"PUT /rest/contacts/{key}", {"contact": {"town": city}}),
            lambda key: f"DELETE /rest/contacts/{key}",
        )


class Rpc(AddressBook):
    missing: ClassVar = {"ok": False, "error": "contact_not_found"}

    @route("GET /api/contacts.list")
    def index(self):
        return {"ok": True, "contacts": self.contacts}

    @route("GET /api/contacts.info")
    def show(self):
        return {"ok": True, "contact": self.get(self.query["contact"])}

    @route("POST /api/contacts.create")
    def create(self):
        return {"ok": True, "contact": self.add(**self.body)}

    @route("POST /api/contacts.update")
    def update(self):
        return {"ok": True, "contact": self.move(self.body["contact_id"], self.body["city"])}

    @route("POST /api/contacts.delete")
    def delete(self):
        self.drop(self.body["contact_id"])
        return {"ok": True}

    @staticmethod
    def calls():
        return (
            "GET /api/contacts.list",
            lambda key: f"GET /api/contacts.info?contact={key}",
            lambda name, city: ("POST /api/contacts.create", {"name": name, "city": city}),
            lambda key, city: ("POST /api/contacts.update", {"contact_id": key, "city": city}),
            lambda key: ("POST /api/contacts.delete", {"contact_id": key}),
        )


class JsonRpc(AddressBook):
    @route("POST /jsonrpc")
    def dispatch(self):
        methods = {"getAllContacts": lambda: self.contacts, "getContact": self.get, "createContact": self.add}
        methods |= {"updateContact": self.move, "removeContact": lambda key: self.drop(key) or True}
        try:
            outcome = {"result": methods[self.body["method"]](*self.body["params"].values())}
        except Refused:
            outcome = {"error": {"code": -32004, "message": "No such contact"}}
        return {"jsonrpc": "2.0", "id": self.body["id"], **outcome}

    @staticmethod
    def calls():
        def call(method, **params):
            number = sum(repr([method, params]).encode())
            return "POST /jsonrpc", {"jsonrpc": "2.0", "id": number, "method": method, "params": params}

        return (
            call("getAllContacts"),
            lambda key: call("getContact", contact_id=key),
            lambda name, city: call("createContact", name=name, city=city),
            lambda key, city: call("updateContact", contact_id=key, city=city),
            lambda key: call("removeContact", contact_id=key),
        )


DOCUMENTS = {
    "Contacts": "query Contacts { contacts { edges { node { id name city } } totalCount } }",
    "Contact": "query Contact($id: ID!) { contact(id: $id) { id name city since } }",
    "AddContact": "mutation AddContact($input: NewContact!) { addContact(input: $input) { id name city } }",
    "MoveContact": "mutation MoveContact($id: ID!, $city: String!) { moveContact(id: $id, city: $city) { id city } }",
    "DeleteContact": "mutation DeleteContact($id: ID!) { deleteContact(id: $id) }",
}


def graphql(name, **variables):
    return "POST /graphql", {"operationName": name, "query": DOCUMENTS[name], "variables": variables}


class GraphQl(AddressBook):
    @route("POST /graphql")
    def dispatch(self):
        name, variables = self.body["operationName"], self.body["variables"]
        edges = [{"node": only(each, "id", "name", "city")} for each in self.contacts]
        resolvers = {
            "Contacts": lambda: {"edges": edges, "totalCount": len(edges)},
            "Contact": self.get,
            "AddContact": lambda sent: only(self.add(**sent), "id", "name", "city"),
            "MoveContact": lambda key, city: only(self.move(key, city), "id", "city"),
            "DeleteContact": lambda key: self.drop(key) or True,
        }
        try:
            result = resolvers[name](*variables.values())
        except Refused:
            result = None
        return {"data": {name[0].lower() + name[1:]: result}}

    @staticmethod
    def calls():
        return (
            graphql("Contacts"),
            lambda key: graphql("Contact", id=key),
            lambda name, city: graphql("AddContact", input={"name": name, "city": city}),
            lambda key, city: graphql("MoveContact", id=key, city=city),
            lambda key: graphql("DeleteContact", id=key),
        )


def lesson_of(style):
    index, show, add, move, drop = style.calls()
    calls = [index, show(101), show(102), add("Elif Aydin", "Izmir"), show(105), add("Femi Bello", "Lagos"), show(106)]
    calls += [move(105, "Bursa"), show(105), move(101, "Braga"), show(101), index, drop(106), show(106), index]
    return learned(style(), calls)


@pytest.fixture(scope="module", params=[Enveloped, Rpc, JsonRpc, GraphQl])
def book(request):
    return lesson_of(request.param)


@cases(
    "script",
    {
        "create": lambda index, show, add, move, drop: [add("Gus Lind", "Umeå"), show(105), index],
        "update": lambda index, show, add, move, drop: [move(102, "Bern"), show(102), index],
        "delete": lambda index, show, add, move, drop: [drop(102), index],
        "not found": lambda index, show, add, move, drop: [show(999)],
    },
)
def test_each_style_of_api_is_served(book, script):
    book.twins().agree(*script(*book.application.calls()))


def test_a_field_that_no_view_of_an_entity_showed_is_withheld():
    lesson_of(Enveloped).twins().withhold("GET /rest/contacts/104", "/payload/address/city")


def test_a_graphql_document_that_selects_other_fields_is_withheld():
    line, body = graphql("Contact", id=102)
    lesson_of(GraphQl).twins().withhold(
        (line, {**body, "query": "query Contact($id: ID!) { contact(id: $id) { id } }"})
    )
