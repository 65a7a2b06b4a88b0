"""A small server-rendered application: a list of jars, a form to add one and to change one, and a flash message."""

from html import escape

import envbuild
from tests.support.application import Application, Reply, one, route
from tests.support.recorder import Call, record


class Pantry(Application):
    heading = "Jars"

    def __init__(self, next_id=4):
        held = [("Plum jam", "Cellar 1"), ("Sea salt", "Drawer 2"), ("Wild rice", "Attic 3")]
        self.jars = [{"id": at, "label": label, "place": place} for at, (label, place) in enumerate(held, 1)]
        self.next_id, self.flash = next_id, ""

    def page(self, title, content):
        flash, self.flash = self.flash and f'<div class="flash">{self.flash}</div>', ""
        head = f"<!doctype html>\n<html><head><title>{title}</title></head>\n"
        return f"{head}<body>\n<h1>{title}</h1>\n{flash}\n{content}\n</body></html>"

    def form(self, title, jar, error=""):
        inputs = "\n".join(f'<input name="{name}" value="{escape(jar[name])}">' for name in ("label", "place"))
        return self.page(title, f'<form method="post">{error}\n{inputs}\n<button>Save</button></form>')

    def row(self, jar):
        link = f'<a href="/jars/{jar["id"]}/edit">{escape(jar["label"])}</a>'
        return f'<tr class="jar"><td class="label">{link}</td><td class="place">{escape(jar["place"])}</td></tr>'

    def footer(self):
        return f'<p class="count">{len(self.jars)} jars</p>'

    def saved(self, jar, verb):
        jar.update(self.body)
        self.flash = f"{verb} {escape(jar['label'])}."
        return Reply(302, headers={"location": "/jars"})

    @route("GET /jars")
    def listed(self):
        rows = "\n".join(map(self.row, self.jars))
        return self.page(self.heading, f"<table><tbody>\n{rows}\n</tbody></table>\n{self.footer()}")

    @route("GET /jars/new")
    def blank(self):
        return self.form("New jar", {"label": "", "place": ""})

    @route("POST /jars/new")
    def create(self):
        if not self.body["label"]:
            return self.form("New jar", self.body, '<p class="error">A label is needed.</p>')
        self.jars.append({"id": self.next_id})
        self.next_id += 1
        return self.saved(self.jars[-1], "Added")

    @route("GET /jars/{id}/edit")
    def edit(self, key):
        return self.form("Change jar", one(self.jars, "id", key, "gone"))

    @route("POST /jars/{id}/edit")
    def update(self, key):
        return self.saved(one(self.jars, "id", key, "gone"), "Changed")


class Weighed(Pantry):
    """Its list shows a number that no rule explains."""

    def footer(self):
        weight = sum(ord(each) for jar in self.jars for each in jar["label"])
        return f'{super().footer()}\n<p class="weight">{weight}</p>'


class Offering(Pantry):
    """Its form for a change lists every jar, which takes an operation of its own."""

    @route("GET /jars/{id}/edit")
    def edit(self, key):
        options = "\n".join(f'<option value="{each["id"]}">{escape(each["label"])}</option>' for each in self.jars)
        return super().edit(key).replace("<button>", f'<select name="beside">\n{options}\n</select>\n<button>')


def send(path, label, place):
    return [f"GET {path}", Call(f"POST {path}", {"label": label, "place": place}, "form"), "GET /jars"]


def correct(folder, old, new, name="jars"):
    """Write a corrected copy of the list's template."""
    text, path = (folder / "pages/jars.html").read_text(), folder / f"overrides/pages/{name}.html"
    assert old in text
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text.replace(old, new))
    return path


SESSION = [
    "GET /jars",
    *(f"GET /jars/{key}/edit" for key in (1, 2, 3)),
    *send("/jars/new", "Dried figs", "Shelf 4"),
    *send("/jars/new", "Black tea", "Basket 5"),
    *send("/jars/new", "", "Crate 9"),
    *send("/jars/new", "Oat & bran", "Larder 6"),
    *send("/jars/4/edit", "Candied figs", "Shelf 7"),
    *send("/jars/2/edit", "Rock salt", "Drawer 8"),
    *(f"GET /jars/{key}/edit" for key in (2, 4, 5, 6)),
]


def learned_pantry(directory, application=None, **options):
    """The folder of the environment, and what `learn` reported."""
    capture = record(directory / "pantry.har", application or Pantry(), SESSION)
    return directory / "pantry", envbuild.learn(capture, directory, "pantry", **options)
