"""Whether a field that no answer supplied is a parameter, and what stands for it when the caller gives none."""

from envbuild.graph.coincidence import is_key_name
from envbuild.jsontypes import JsonObject
from envbuild.workflows.distill.operations import method_of, segments_of, verb_of
from envbuild.workflows.distill.sent import Sent
from envbuild.workflows.template import literal

CHOICES = ("select", "radio", "checkbox")
_SEARCH_WORDS = frozenset({"q", "query", "search", "term", "keyword", "name", "title"})


def parameter_terms(sent: Sent) -> JsonObject | None:
    """`{}` for a required parameter, else its `default` or `optional`; None for a field that stays as recorded."""
    if sent.place.part == "path":
        is_last = int(sent.place.name) >= len([each for each in segments_of(sent.transaction) if each]) - 1
        return {} if sent.varies or sent.is_id or is_last or verb_of(sent.transaction) == "delete" else _recorded(sent)
    if sent.place.part == "header":
        return None
    terms = _field_terms(sent)
    if terms and "default" in terms and verb_of(sent.transaction) in ("update", "delete") and not sent.is_setting:
        # What was recorded for one object would overwrite another's value, or pick the wrong one to remove.
        if method_of(sent.transaction) == "PATCH" or terms.get("optional"):
            return {"optional": True}
        return terms if sent.control is not None and sent.value == "" else {}
    return terms


def _recorded(sent: Sent) -> JsonObject:
    return {"default": literal(sent.as_type(sent.value))}


def _field_terms(sent: Sent) -> JsonObject | None:
    control = sent.control if sent.control and sent.control.type != "hidden" else None
    if sent.sometimes_absent:
        return {"optional": True}
    if blanks := [value for _, value in sent.calls if value in ("", None, [], {})]:
        is_input = control is not None or (sent.control is None and sent.value == "" and sent.place.part == "body")
        return {"default": blanks[0]} if sent.varies or is_input else None
    if control is not None:
        if control.type in CHOICES or control.value == sent.text:
            return _recorded(sent) | ({"optional": True} if control.type == "checkbox" else {})
        return {"default": ""} if sent.form_marks_required and not control.required else {}
    if sent.is_id:
        return _recorded(sent) if sent.text == "0" and not sent.varies else {}
    if sent.varies:
        return {}
    is_text = isinstance(sent.value, str) and not sent.is_setting
    if len(sent.calls) > 1:  # the same each time: the application's own, unless it reads like a person's words
        return _recorded(sent) if is_text and (sent.is_prose or is_key_name(sent.label)) else None
    if sent.place.part == "query" and not (sent.is_prose or _SEARCH_WORDS.intersection(sent.label)):
        verb = verb_of(sent.transaction)
        names_the_target = verb in ("update", "delete") and sent.text.isdecimal()
        return {} if names_the_target else _recorded(sent) if verb == "get" else None
    return {} if is_text else _recorded(sent)
