"""A site as tutorials write them: refusals redirect to an error, pages are numbered, and rows name their shelf."""

import re
from html import escape
from urllib.parse import parse_qsl

import httpx

from examples.lost_property.recording import Visitor

HTML = {"content-type": "text/html; charset=utf-8"}
PAGE_SIZE = 3


class Library:
    def __init__(self):
        self.shelves = {1: "Fiction", 2: "Science", 3: "History"}
        titles = ["Dune Road", "Cold Stars", "Old Rome", "Emma Again", "Deep Time"]
        self.books = {
            key: {"title": each, "shelf": str(key % 3 + 1), "lent": key % 2} for key, each in enumerate(titles, 1)
        }
        self.message = ""

    def __call__(self, request):
        key = int(found[0]) if (found := re.search(r"\d+", request.url.path)) else 0
        kind = request.url.path.split("/")[1]
        if kind == "login" and request.method == "POST":
            self.message = '<p class="alert alert-success">Welcome.</p>'
            return httpx.Response(302, headers=HTML | {"location": "/books", "set-cookie": "session=8f3a9c1d77b24e60"})
        if request.method == "POST":
            self.message = self._write(kind, key, dict(parse_qsl(request.read().decode())))
            return httpx.Response(302, headers=HTML | {"location": f"/{kind}"})
        body = (
            self._form(kind, key) if key else self._shelves() if kind == "shelves" else self._books(request.url.params)
        )
        message, self.message = self.message, ""
        return httpx.Response(
            200, headers=HTML, text=f"<!DOCTYPE html><html><body>{message}<main>{body}</main></body></html>"
        )

    def _write(self, kind, key, form):
        if kind == "books":
            self.books[key or len(self.books) + 1] = {**form, "lent": "lent" in form}
        elif form["name"] in self.shelves.values():
            return '<p class="alert alert-danger">That shelf exists.</p>'
        else:
            self.shelves[key or len(self.shelves) + 1] = form["name"]
        return '<p class="alert alert-success">Saved.</p>'

    def _shelves(self):
        rows = (f'<li><a href="/shelves/{key}/edit">{escape(name)}</a></li>' for key, name in self.shelves.items())
        return f'<ul>{"".join(rows)}</ul><form method="post"><input name="name"><button>Save</button></form>'

    def _books(self, query):
        words, number = query.get("q", ""), int(query.get("page", 1))
        found = [(key, each) for key, each in self.books.items() if words.lower() in each["title"].lower()]
        count = max(1, -(-len(found) // PAGE_SIZE))
        rows = "".join(
            f'<li><a href="/books/{key}/edit">{escape(each["title"])}</a>'
            f"<i>{escape(self.shelves[int(each['shelf'])])}</i></li>"
            for key, each in found[(number - 1) * PAGE_SIZE : number * PAGE_SIZE]
        )
        links = "".join(
            f'<li class="link {"on" if each == number else "off"}"><a href="/books?page={each}">{each}</a></li>'
            for each in range(1, count + 1)
        )
        told = f"{len(found)} book{'s' * (len(found) != 1)} found" + (f" for “{escape(words)}”" if words else "")
        pager = f'<ol>{links}</ol><p class="place">Page {number} of {count}</p>'
        return f'<p class="count">{told}</p><ul>{rows}</ul>{pager}{self._form("books", 0)}'

    def _form(self, kind, key):
        if kind == "shelves":
            controls = f'<input name="name" value="{escape(self.shelves[key])}">'
        else:
            book = self.books.get(key, {"title": "", "shelf": "1", "lent": False})
            options = "".join(
                f'<option value="{each}"{" selected" * (str(each) == book["shelf"])}>{escape(name)}</option>'
                for each, name in self.shelves.items()
            )
            controls = f'<input name="title" value="{escape(book["title"])}"><select name="shelf">{options}</select>'
            controls += f'<input type="checkbox" name="lent"{" checked" * book["lent"]}>'
        return f'<form method="post">{controls}<button>Save</button></form>'


def send(visitor, address, **form):
    """Opens the form first, as a person does. A checkbox is sent only where it is named."""
    visitor.open(address)
    answer = visitor.client.post(address, data=form)
    visitor.answers += [*answer.history, answer]


def recorded_session():
    visitor = Visitor(httpx.MockTransport(Library()))

    def look(*queries):
        for each in ("/shelves", "/books", "/books?page=2", *(f"/books?{each}" for each in queries)):
            visitor.open(each)

    send(visitor, "/login", username="ada", password="tulip-4-lantern")
    look()
    for address in (*(f"/books/{key}/edit" for key in range(1, 5)), "/shelves/1/edit", "/shelves/2/edit"):
        visitor.open(address)
    for name in ("Poetry", "Travel", "Science", "Cookery"):
        send(visitor, "/shelves", name=name)
    for key, name in [(4, "Verse"), (5, "Journeys")]:
        send(visitor, f"/shelves/{key}/edit", name=name)
    for form in [{"title": "Green Odes", "shelf": "4", "lent": "on"}, {"title": "Far South", "shelf": "5"}]:
        send(visitor, "/books", **form)
        look()
    look("page=3")
    send(visitor, "/books/1/edit", title="Dune Street", shelf="3")
    send(visitor, "/books/2/edit", title="Warm Stars", shelf="1", lent="on")
    look("page=3", "q=rome", "q=ST", "q=walrus", "q=green", "q=ee")
    return visitor
