"""A cookbook whose addresses come in several manners: by a slug, by the title, or through one script."""

import re
from dataclasses import dataclass
from html import escape
from urllib.parse import parse_qsl, quote, unquote

import httpx

from examples.lost_property.recording import Visitor

HTML = {"content-type": "text/html; charset=utf-8"}


def slugged(title):
    return re.sub(r"[^a-z0-9]+", "-", title.lower()).strip("-")


@dataclass
class Manner:
    address: str  # with `{key}` and `{verb}`; without a key, the second
    keyless: str
    key: object = None  # of a title; by default a recipe has a number
    renames: bool = False
    deletes_by_link: bool = False

    def of(self, verb, key=None):
        address = self.keyless if key is None else self.address
        address = address.format(verb=verb, key=quote(str(key), safe=""))
        return re.sub(r"/(list|show)$", "", address)

    def read(self, url):
        for address in (self.address, self.keyless):
            pattern = re.escape(address).replace(r"\{key\}", "(?P<key>[^/&]+)").replace(r"\{verb\}", "(?P<verb>[a-z]+)")
            target = url.raw_path.decode()
            for ending in ("", "/show" if "{key}" in address else "/list"):
                found = re.fullmatch(pattern, target + ending)
                if found and found.groupdict().get("key") != "new":
                    return found["verb"], unquote(found.groupdict().get("key", ""))
        raise LookupError(url)


PATHS = ("/recipes/{key}/{verb}", "/recipes/{verb}")
MANNERS = {
    "slug": Manner(*PATHS, slugged),
    "slug that follows the title": Manner(*PATHS, slugged, renames=True),
    "title": Manner(*PATHS, str, renames=True),
    "title with underscores": Manner(*PATHS, lambda title: title.replace(" ", "_"), renames=True),
    "action": Manner("/index.php?action={verb}&id={key}", "/index.php?action={verb}"),
    "page": Manner("/index.php?page={verb}&id={key}", "/index.php?page={verb}", deletes_by_link=True),
    "action at the root": Manner("/?action={verb}&id={key}", "/?action={verb}"),
    "slug in a parameter": Manner("/book.php?do={verb}&name={key}", "/book.php?do={verb}", slugged),
}


class Cookbook:
    def __init__(self, manner, spelled=str):
        self.manner, self.recipes, self.last, self.message = manner, {}, 0, ""
        for title, method in [("Pea soup", "Boil well"), ("Oat cakes", "Bake thin"), ("Plum jam", "Stir often")]:
            self._store("", {"title": spelled(title), "method": spelled(method)})

    def __call__(self, request):
        verb, key = self.manner.read(request.url)
        if key and key not in self.recipes:
            return self._page("<h1>No such recipe</h1>", 404)
        if verb == "delete":
            self.message = f'<p class="note">Removed {escape(self.recipes.pop(key)["title"])}.</p>'
            return httpx.Response(302, headers=HTML | {"location": self.manner.of("list")})
        if request.method == "POST":
            key = self._store(key, dict(parse_qsl(request.read().decode(), keep_blank_values=True)))
            return httpx.Response(302, headers=HTML | {"location": self.manner.of("show", key)})
        return self._page(self._list() if verb == "list" else self._recipe(key) if verb == "show" else self._form(key))

    def _store(self, old, recipe):
        self.last += not old
        made = self.manner.key(recipe["title"]) if self.manner.key else str(self.last)
        key = made if self.manner.renames or not old else old
        self.recipes = {key if each == old else each: held for each, held in self.recipes.items()} | {key: recipe}
        return key

    def _link(self, verb, key, text):
        return f'<a href="{escape(self.manner.of(verb, key))}">{escape(text)}</a>'

    def _page(self, body, status=200):
        menu = (
            f"<nav><ul><li>{self._link('list', None, 'All')}</li><li>{self._link('new', None, 'New')}</li></ul></nav>"
        )
        message, self.message = self.message, ""
        page = f"<!DOCTYPE html><html><body>{menu}{message}<main>{body}</main></body></html>"
        return httpx.Response(status, headers=HTML, text=page)

    def _list(self):
        ordered = sorted(self.recipes.items(), key=lambda each: each[1]["title"])
        rows = (
            f"<li>{self._link('show', key, each['title'])} {self._link('edit', key, 'Edit')}</li>"
            for key, each in ordered
        )
        return f"<h2>{len(self.recipes)} recipes</h2><ul>{''.join(rows)}</ul>"

    def _recipe(self, key):
        recipe = self.recipes[key]
        remove = f'<form method="post" action="{escape(self.manner.of("delete", key))}"><button>Delete</button></form>'
        remove = self._link("delete", key, "Delete") if self.manner.deletes_by_link else remove
        return f"<h1>{escape(recipe['title'])}</h1><p>{escape(recipe['method'])}</p>{remove}"

    def _form(self, key):
        recipe = self.recipes.get(key, {"title": "", "method": ""})
        action = escape(self.manner.of("edit", key) if key else self.manner.of("new"))
        title = f'<input name="title" value="{escape(recipe["title"])}" required>'
        method = f'<textarea name="method">{escape(recipe["method"])}</textarea>'
        return f'<form method="post" action="{action}">{title}{method}<button>Save</button></form>'


class Cook(Visitor):
    """Finds a recipe by its link in the list."""

    def __init__(self, transport, manner):
        super().__init__(transport)
        self.manner = manner

    def look(self, title=None, link=0):
        self.open(self.manner.of("list"))
        if title:
            (row,) = [each for each in self.page.css("main li") if each.css_first("a").text() == title]
            self.open(row.css("a")[link].attributes["href"])

    def create(self, title, method):
        self.open(self.manner.of("new"))
        self.submit("Save", title=title, method=method)

    def edit(self, old, **changes):
        self.look(old, link=1)
        self.submit("Save", **changes)

    def delete(self, title):
        self.look(title)
        if self.manner.deletes_by_link:
            self.open(self.page.css("main a")[-1].attributes["href"])
        else:
            self.submit("Delete")


def recorded_session(manner):
    teach(cook := Cook(httpx.MockTransport(Cookbook(manner)), manner))
    return cook


def teach(cook, spelled=str):
    for title in ("Pea soup", "Oat cakes", "Plum jam"):
        cook.look(spelled(title))
    for title, method in [("Leek Pie", "Roll it out"), ("Fish & chips", "Fry twice"), ("Apple snow 2", "Whisk hard")]:
        cook.create(spelled(title), spelled(method))
        cook.look()
    cook.edit(spelled("Leek Pie"), title=spelled("Onion Tart"))
    cook.edit(spelled("Oat cakes"), method=spelled("Bake slowly"))
    cook.edit(spelled("Fish & chips"), title=spelled("Cod bites"), method=spelled("Fry once"))
    for title in ("Plum jam", "Onion Tart"):
        cook.delete(spelled(title))
    cook.look()
