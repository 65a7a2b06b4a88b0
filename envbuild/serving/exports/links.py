"""OpenAPI links: which calls can follow an answer, and which of its values they take."""

import re

from envbuild import effort
from envbuild.environments.engine.router import parameter_names
from envbuild.environments.model import Operation
from envbuild.jsontypes import JsonObject
from envbuild.rules.expressions import Path
from envbuild.serving.interface.outputs import Outputs, Subject

Target = tuple[Operation, str, str]  # an operation, with its `operationId` and its path in the document
Supply = dict[tuple[str, str], str]  # the runtime expression for each type and field


@effort.limited
def links_from(source: Operation, template: str, targets: list[Target], outputs: Outputs) -> JsonObject:
    """Links to the operations on the entity that `source` made, changed or read, and on what lies under it."""
    subject = Subject.of(source)
    if source.reply is None or source.kind not in ("create", "update", "read"):
        return {}
    shown: Supply = {}
    keys = () if source.reply.page else outputs.keys_shown(source.reply.body, subject)  # No pointer leads into HTML.
    for type_name, field, pointer in keys:
        effort.step()
        nearest = shown.setdefault((type_name, field), f"$response.body#{pointer}")
        if pointer.count("/") < nearest.count("/"):
            shown[type_name, field] = f"$response.body#{pointer}"
    supply = _sent_keys(source, template) | shown
    links = {}
    for target, identifier, target_template in targets:
        related = target is not source and any(each.type == (source.type or subject.this) for each in target.find)
        if related and (link := _link(target, target_template, supply)):
            links[re.sub(r"[^A-Za-z0-9._-]", "_", target.name)] = {"operationId": identifier, **link}
    return links


def _documented_names(operation: Operation, template: str) -> dict[str, str]:
    return dict(zip(parameter_names(operation.path), parameter_names(template), strict=True))


def _sent_keys(source: Operation, template: str) -> Supply:
    names = _documented_names(source, template)
    rules = [(locator.type, *pair) for locator in source.find for wanted in locator.by[:1] for pair in wanted.items()]
    rules += [(each.type, name, rule.rule) for each in source.effects for name, rule in each.set.items()]
    supply: Supply = {}
    for type_name, field, rule in rules:
        match rule:
            case Path(root="path", parts=(name,)) if name in names:
                supply[type_name, field] = f"$request.path.{names[name]}"
            case Path(root="query", parts=(name,)):
                supply[type_name, field] = f"$request.query.{name}"
            case Path(root="body", parts=parts) if parts:
                supply[type_name, field] = f"$request.body#/{'/'.join(parts)}"
    return supply


def _link(target: Operation, template: str, supply: Supply) -> JsonObject:
    """Empty unless every parameter of the target's path is supplied."""
    names = _documented_names(target, template)
    parameters, body = {}, {}
    for locator in target.find:
        sent = [{field: rule for field, rule in wanted.items() if _is_sent(rule)} for wanted in locator.by]
        wanted = next((each for each in sent if all((locator.type, field) in supply for field in each)), {})
        for field, rule in wanted.items():
            assert isinstance(rule, Path)
            if rule.root == "body":
                body[rule.name] = supply[locator.type, field]
            else:
                name = names.get(rule.name, rule.name) if rule.root == "path" else rule.name
                parameters[f"{rule.root}.{name}"] = supply[locator.type, field]
    if any(f"path.{name}" not in parameters for name in names.values()):
        return {}
    # The place is needed only to tell two parameters of one name apart, and many tools do not read it.
    bare = {name.partition(".")[2]: value for name, value in parameters.items()}
    link = {"parameters": bare if len(bare) == len(parameters) else parameters, "requestBody": body}
    return {key: value for key, value in link.items() if value}


def _is_sent(rule: object) -> bool:
    return isinstance(rule, Path) and rule.root in ("path", "query", "body") and len(rule.parts) == 1
