"""Judge an answer by what its step expects."""

import re

from envbuild.workflows.model import Step
from envbuild.workflows.page import same_path
from envbuild.workflows.reply import Reply
from envbuild.workflows.template import Lookup, render_text, to_json

# Not signed in, by the standard and by two frameworks' own numbers.
_SIGNED_OUT = (401, 419, 440)
_SEE_OTHER = {301, 302, 303}
_USUAL_SIGN_IN_PAGE = re.compile(r"(/(auth|users?|accounts?))?/(log|sign)[-_]?in/?")


def expected_status(step: Step) -> str:
    return f"status {' or '.join(map(str, step.expect.status))}" if step.expect.status else "a status below 400"


def describe_answer(reply: Reply) -> str:
    return f"status {reply.status}" + (f" to {reply.redirect_path!r}" if reply.redirect_path else "")


def mismatch(step: Step, reply: Reply, lookup: Lookup) -> tuple[str, str] | None:
    """What was expected and what came, or None when the step worked."""
    expect = step.expect
    statuses = set(expect.status) | (_SEE_OTHER if _SEE_OTHER.intersection(expect.status) else set())
    if not (reply.status in statuses if statuses else reply.status < 400):
        return expected_status(step), describe_answer(reply)
    if expect.location and not _redirects_to(reply, expect.location, lookup):
        return f"a redirect to {expect.location}", describe_answer(reply)
    if expect.leaves and _redirects_to(reply, expect.leaves, lookup):
        return f"a redirect away from {expect.leaves}", describe_answer(reply)
    if expect.type == "json" and reply.body.kind != "json":
        return "JSON", f"{describe_answer(reply)} with {reply.body.media_type or 'no body'}"
    for pointer, wanted in expect.fields.items():
        found = reply.at(pointer)
        if found != wanted and not (wanted is None and not found):
            return f"{'nothing' if wanted is None else to_json(wanted)} at {pointer} in the JSON", "another value"
    return None


def says_signed_out(step: Step, reply: Reply, sign_in_page: str | None, lookup: Lookup) -> bool:
    """Whether the application turned the request away for want of a session, and so did nothing."""
    if reply.status in step.expect.status and reply.status >= 400:
        return False
    if reply.redirect_path is None or (step.expect.location and _redirects_to(reply, step.expect.location, lookup)):
        return reply.status in _SIGNED_OUT
    if sign_in_page:
        return same_path(reply.redirect_path, sign_in_page)
    return _USUAL_SIGN_IN_PAGE.fullmatch(reply.redirect_path) is not None


def _redirects_to(reply: Reply, template: str, lookup: Lookup) -> bool:
    return reply.redirect_path is not None and same_path(reply.redirect_path, render_text(template, lookup))
