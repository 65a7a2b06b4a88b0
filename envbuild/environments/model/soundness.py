"""Check that a model's parts refer to one another properly, so that an edited model fails on load, not on a call."""

import re
from collections.abc import Iterator

from envbuild.environments.engine.router import parameter_names
from envbuild.environments.model import Headers, Model, Operation, Page, Reply
from envbuild.rules import patterns
from envbuild.rules.tokens import generate
from envbuild.wire import HEADER_NAME


def first_flaw(model: Model) -> str | None:
    return next(_flaws(model), None)


def pages_of(model: Model) -> Iterator[Page]:
    replies = (reply for each in model.operations for reply in (each.reply, *(guard.reply for guard in each.guards)))
    return (page for reply in replies if reply for page in (reply.page, reply.message) if page)


def _flaws(model: Model) -> Iterator[str]:
    for position, origin in enumerate(model.origins):
        if origin.strip() in ("", "*", "null"):  # Any page can send `null`, from a sandboxed frame.
            yield f"/origins/{position}: write a scheme and a host; only `serve --allow-origin` lets other pages call"
    for name, entity_type in model.types.items():
        for field_name, field in entity_type.fields.items():
            if field.link and field.link not in model.types:
                yield f"/types/{name}/fields/{field_name}/link: there is no type `{field.link}`"
    names: set[str] = set()
    for position, operation in enumerate(model.operations):
        if operation.name in names:
            yield f"/operations/{position}/name: `{operation.name}` is used twice"
        names.add(operation.name)
        yield from (f"/operations/{position}/{flaw}" for flaw in operation_flaws(operation, model))
    yield from (f"/access/{flaw}" for flaw in _reply_flaws(model.access.denied))
    for reply in (*model.http.preconditions.values(), *model.http.unconditional.values()):
        yield from (f"/http/{flaw}" for flaw in _reply_flaws(reply))
    yield from (f"/http/{flaw}" for flaw in _header_flaws(model.http.headers))


def operation_flaws(operation: Operation, model: Model) -> Iterator[str]:
    names = parameter_names(operation.path)
    if not re.fullmatch(r"\S+ /.*", operation.route, re.DOTALL) or len(set(names)) < len(names):
        yield "route: write a method and a path whose parameters differ, such as `GET /folders/{id}`"
    used = [part.type for part in (*operation.find, *operation.effects)]  # type: ignore[attr-defined]
    for name in [*used, *([operation.type] if operation.type or operation.listing else [])]:
        if name not in model.types:
            yield f"type: there is no type `{name}`"
    for locator in operation.find:
        if not all(locator.by) or not (locator.by or locator.entity):
            yield "find: give `by` a field, or give `entity`"
    forms = [("find", each.form) for each in operation.find]
    forms += [("inputs", each.form) for each in operation.inputs.values()]
    if operation.listing:
        forms += [("listing/parameters", each.form) for each in operation.listing.parameters.values()]
    yield from (f"{place}: `form` {flaw}" for place, form in forms if form and (flaw := patterns.flaw(form)))
    if rules := operation.listing:
        orders = [order for each in rules.parameters.values() if each.role == "sort" for order in each.values.values()]
        if not all(isinstance(rivals, list) and all(isinstance(each, str) for each in rivals) for rivals in orders):
            yield "listing/parameters: each sort word stands for a list of orders"
    guarded = [guard.reply for guard in operation.guards] + [locator.missing for locator in operation.find]
    for reply in (operation.reply, operation.denied, rules.beyond if rules else None, *guarded):
        yield from _reply_flaws(reply)
    yield from _header_flaws(operation.headers)


def _header_flaws(headers: Headers) -> Iterator[str]:
    if not all(map(HEADER_NAME.fullmatch, (*headers.fixed, *headers.mirrored, *headers.generated, *headers.withheld))):
        yield "headers: a name is not a header name"
    if headers.etag and not (headers.etag.isascii() and headers.etag.isprintable()):
        yield "headers/etag: it must be plain text"
    try:
        for form in headers.generated.values():
            generate(form.rpartition(" ")[2], bytes(32), 0)
    except ValueError:
        yield "headers/generated: write a token's form, such as `uuid4` or `hex:32`"


def _reply_flaws(reply: Reply | None) -> Iterator[str]:
    if reply and not 200 <= reply.status <= 599:
        yield "reply/status: it must be from 200 to 599"
    if reply and not all(map(HEADER_NAME.fullmatch, reply.headers)):
        yield "reply/headers: a name is not a header name"
