"""What an operation does, in words."""

from envbuild.environments.model import Operation
from envbuild.names import plural
from envbuild.rules.expressions import Const, Path
from envbuild.rules.syntax import to_data
from envbuild.rules.values import as_text
from envbuild.wording import clipped, some

_VERBS = {"read": "Read", "create": "Create", "update": "Change", "delete": "Delete"}
_PLAIN_VERBS = ("get", "list", "show", "count", "create", "update", "delete")
_MEDIA = {"page": "Gives an HTML page.", "form": "Sent as a form, as the site's pages do."}


def summary_of(operation: Operation) -> str:
    """One sentence on what the operation does."""
    noun, named = _spaced(operation.type or ""), _spaced(operation.name).capitalize()
    if operation.kind == "sign-in":
        return "Sign in."
    if not noun or operation.kind == "other":
        return "Show a page of the site." if medium_of(operation) == "page" else f"{named}."
    within = f" of one {_spaced(parent)}" if (parent := parent_of(operation)) else ""
    if operation.kind == "list":
        shown = operation.reply.body.paths() if operation.reply and not operation.reply.page else []
        only_counts = shown and all(path.root == "page" and path.name != "rows" for path in shown)
        return f"{'Count' if only_counts else 'List'} the {plural(noun)}{within}."
    is_caller = any(each.name == "this" and each.entity == Path("caller") for each in operation.find)
    one = f"the signed-in {noun}" if is_caller else f"{'an' if noun[0] in 'aeio' else 'a'} {noun}"
    by = f", found by its {' or '.join(keys)}" if (keys := keys_of(operation)) else ""
    sentence = f"{_VERBS[operation.kind]} {one}{within}{by}."
    # `trash_run` and `get_history_of_run` say more than their kinds do.
    if operation.name.partition("_")[0] not in _PLAIN_VERBS or f"_of_{operation.type}" in operation.name:
        return f"{named}: {sentence[0].lower()}{sentence[1:]}"
    return sentence


def description_of(operation: Operation) -> str:
    """What tells the operation from those like it, and then its route."""
    if operation.description:
        return operation.description
    sentences = [summary_of(operation), _writes(operation), _MEDIA.get(medium_of(operation), "")]
    if any(each.optional for each in operation.find):
        sentences.append("Applies only if there is one.")
    if operation.when:
        sentences.append(f"Applies when {clipped(as_text(to_data(operation.when))[1:-1], 240)}.")
    return " ".join(filter(None, [*sentences, operation.label]))


def medium_of(operation: Operation) -> str:
    """`page`, `form`, `graphql` or `api`."""
    reply = operation.reply
    if reply and reply.page and operation.method == "GET":
        return "page"
    if operation.example.get("encoding") == "form" or (reply and (reply.page or reply.message)):
        return "form"
    if operation.example.get("encoding") == "multipart" and reply and 300 < reply.status < 400:
        return "form"
    return "graphql" if operation.variant.startswith(("query ", "mutation ")) else "api"


def parent_of(operation: Operation) -> str:
    return next((each.type for each in reversed(operation.find) if each.name != "this"), "")


def keys_of(operation: Operation) -> list[str]:
    """The fields by which its entity may be named."""
    wanted = (fields for each in operation.find if each.name == "this" for fields in each.by)
    return list(dict.fromkeys(key for fields in wanted for key in list(fields)[:1]))


def _writes(operation: Operation) -> str:
    fixed, sent = [], []
    for effect in operation.effects if operation.kind == "update" else ():
        for field, setting in effect.set.items() if effect.do == "update" and effect.target is None else ():
            if isinstance(rule := setting.rule, Const) and isinstance(rule.value, str | int):
                fixed.append(f"{field} to {clipped(as_text(rule.value), 40) or 'nothing'}")
            elif any(path.root in ("body", "query") for path in rule.paths()):
                sent.append(field)
    removed = [plural(_spaced(each.type)) for each in operation.effects if each.do == "delete" and each.target]
    said = (("Sets", fixed), ("Can set", sent), ("Also deletes", removed))
    return " ".join(f"{verb} {some(names, 8)}." for verb, names in said if names)


def _spaced(name: str) -> str:
    return name.replace("_", " ")
