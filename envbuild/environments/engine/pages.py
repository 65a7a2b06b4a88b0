"""Fill a page's template: from the operation's own data, the lists that other operations give, and its slots."""

import re
from collections.abc import Callable, Mapping
from urllib.parse import quote

from envbuild import pointers
from envbuild.codecs.pages.template import Template
from envbuild.environments.engine import replies
from envbuild.environments.engine.messages import Answer, Refusal
from envbuild.environments.engine.replies import Replier
from envbuild.environments.engine.store import Layer
from envbuild.environments.model import Page, Reply
from envbuild.jsontypes import Json, JsonObject
from envbuild.rules.compiling import compiled
from envbuild.rules.scope import Scope
from envbuild.rules.values import UNKNOWN, as_text

PART_PREFIX = "/__envbuild/lists/"  # of the operations that only pages call
_PARAMETER = re.compile(r"\{\w+\}")  # in the path of a list: the id of the page's entity
_MESSAGE = "message for the next page"


class Pages:
    def __init__(self, templates: Mapping[str, str]) -> None:
        self._texts = templates
        self._templates = {name: Template(text) for name, text in templates.items()}

    def __reduce__(self) -> tuple[type["Pages"], tuple[Mapping[str, str]]]:
        """A template that was filled holds closures."""
        return Pages, (self._texts,)

    def answer(
        self,
        reply: Reply | Replier,
        page: Page,
        scope: Scope,
        operation: str,
        layer: Layer,
        read: Callable[[str], Answer],
    ) -> Answer:
        """`read` answers a GET of a path. A message that is waiting is shown, once."""
        replier = reply if isinstance(reply, Replier) else Replier(reply)
        data = compiled(replier.reply.body)(scope)
        data = data.get(page.entity) if page.entity and type(data) is dict else data
        if data is UNKNOWN:
            raise Refusal("what the page shows is not known", "this page once more")
        key = as_text(data.get("id")) if type(data) is dict else ""
        lists = {
            name: _rows(read(_PARAMETER.sub(lambda _: quote(key, safe=""), path))) for name, path in page.lists.items()
        }
        unordered = [name for name in page.unordered if lists.get(name) is UNKNOWN]
        lists |= {name: compiled(page.unordered[name])(scope) for name in unordered}
        template, (message, lacking) = self._templates[page.template], layer.note(_MESSAGE) or ("", [])
        text, unknown = self._filled(page, scope, (data if type(data) is dict else {}) | lists, message)
        if message:
            layer.set_note(_MESSAGE, None)
        unknown += [*(f"/{name}/order" for name in unordered), *(lacking if template.has_message else [])]
        status, headers = replier.head(scope)
        headers += ((replies.WITHHELD, replies.pointer_header(tuple(unknown))),) if unknown else ()
        return Answer(status, headers, text.encode(errors="replace"), "state", tuple(unknown), operation)

    def leave_message(self, page: Page, scope: Scope, layer: Layer) -> None:
        text, unknown = self._filled(page, scope, {}, "")
        layer.set_note(_MESSAGE, [text, [f"/message{each}" for each in unknown]])

    def _filled(self, page: Page, scope: Scope, data: JsonObject, message: str) -> tuple[str, list[str]]:
        scope.names["page"] = {**scope.names.get("page", {}), "shown": data}
        slots = {name: compiled(each.rule)(scope) for name, each in page.slots.items()}
        return self._templates[page.template].filled(data | slots, lambda value: value is not UNKNOWN, message)


def _rows(answer: Answer) -> Json:
    if answer.source != "state" or answer.status != 200:
        return UNKNOWN
    try:
        data = answer.json()
    except ValueError:  # The path is that of a page or a file.
        return UNKNOWN
    for *steps, last in map(pointers.split, answer.withheld):
        if type(holder := pointers.resolve(data, pointers.join(steps))) is dict:
            holder[last] = UNKNOWN
        elif type(holder) is list:
            holder[int(last)] = UNKNOWN
    return next(iter(data.values()), UNKNOWN) if type(data) is dict else UNKNOWN
