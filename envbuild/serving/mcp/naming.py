"""Names for tools. Where the learner could only append a word of the route, a tool says what really differs."""

import re
from collections.abc import Container, Iterator

from anyascii import anyascii

from envbuild.environments.model import Model, Operation
from envbuild.names import singular, words, words_as_written
from envbuild.rules.expressions import Compare, Const, Expr, Logic, Not
from envbuild.rules.values import as_list, as_text
from envbuild.serving.interface.summaries import keys_of, medium_of, parent_of

_LONGEST_NAME = 64  # the strictest limit among model providers, for tools and for their arguments
_LONGEST_VALUE = 12


def free_name(wanted: str, taken: Container[str]) -> str:
    stem = re.sub(r"[^A-Za-z0-9_-]+", "_", anyascii(wanted))[:_LONGEST_NAME] or "unnamed"
    name, number = stem, 1
    while name in taken:
        number += 1
        name = f"{stem[: _LONGEST_NAME - len(str(number)) - 1]}_{number}"
    return name


def tool_names(model: Model, operations: list[Operation]) -> list[tuple[str, str]]:
    """For each operation, the name to list and another that it answers to. No name stands for two of them."""
    own: dict[str, Operation] = {}
    for operation in operations:
        own[free_name(operation.name, own)] = operation
    taken, by_name, names = set(own), {each.name: each for each in model.operations}, []
    for name, operation in own.items():
        offers = (free_name(each, ()) for each in _clearer(operation, by_name))
        clear = next((each for each in offers if each == name or each not in taken), name)
        taken.add(clear)
        names.append((name, clear) if operation.corrected or operation.description else (clear, name))
    return names


def _clearer(operation: Operation, by_name: dict[str, Operation]) -> Iterator[str]:
    """Better names, shortest first."""
    page = operation.reply.page if operation.reply else None
    if page and operation.name == f"show_{page.template}":
        yield f"show_{_page_words(f'{operation.path}/{operation.variant}')}_page"
    elif plain := _namesake(operation, by_name):
        name = plain.name
        for trait in _differences(operation, plain):
            yield (name := f"{name}_{trait}")


def _namesake(operation: Operation, by_name: dict[str, Operation]) -> Operation | None:
    """The operation that has the name which this one would have had."""
    said, parts = words(re.sub(r"\{.*?\}", "", operation.label)), operation.name.split("_")
    for size in (2, 1):
        plain, added = by_name.get("_".join(parts[:-size])), parts[-size:]
        if plain and plain.type == operation.type and all(each.isdecimal() or each in said for each in added):
            return plain
    return None


def _differences(operation: Operation, plain: Operation) -> Iterator[str]:
    if operation.label == plain.label:
        said = [_condition_words(term) for term in _terms(operation.when) if term not in _terms(plain.when)]
        yield from sorted(said, key=lambda each: each.startswith("without_"))
        return
    if medium_of(operation) != medium_of(plain):
        yield f"by_{medium_of(operation)}"
    if (parent := parent_of(operation)) and parent != parent_of(plain):
        yield f"of_{parent}"
    if (keys := keys_of(operation)) and keys != keys_of(plain):
        yield f"by_{keys[0]}"
    if operation.method != plain.method and operation.path == plain.path:
        yield f"by_{operation.method.lower()}"


def _terms(condition: Expr | None) -> tuple[Expr, ...]:
    if isinstance(condition, Logic) and condition.operator == "and":
        return condition.operands
    return (condition,) if condition and condition.paths() else ()


def _condition_words(term: Expr) -> str:
    denies = isinstance(term, Not) or (isinstance(term, Compare) and term.operator in ("!=", "not in"))
    said = [part for path in term.paths()[:1] for part in path.parts[-1:]]
    if isinstance(term, Compare) and isinstance(term.right, Const):
        values = list(map(as_text, as_list(term.right.value)))
        said += values if len(values) == 1 and len(values[0]) <= _LONGEST_VALUE else []
    return "_".join(["without" if denies else "with", *said])


def _page_words(path: str) -> str:
    """`/projects/{id}/issues` gives `project_issues`."""
    said: list[str] = []
    for segment in path.split("/"):
        if segment.startswith("{"):
            said[-1:] = map(singular, said[-1:])
        else:
            said += words_as_written(re.sub(r"\.(php|html?|aspx?|jsp)$", "", segment))
    return "_".join(said) or "_".join(re.findall(r"\{(\w+)\}", path)[-1:]) or "home"
