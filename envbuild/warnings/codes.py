"""The lint codes. They are stable: settings and CI files name them."""

from collections.abc import Iterable
from dataclasses import dataclass

from envbuild.diagnostic import Diagnostic


@dataclass(frozen=True, slots=True)
class Code:
    name: str
    summary: str
    help: str
    fixable: bool = False

    def warning(self, message: str, file: str, pointers: Iterable[str] = (), help: str = "") -> Diagnostic:
        return Diagnostic(self.name, message, file, tuple(dict.fromkeys(pointers)), help or self.help)


_MARK_SECRET = 'add "secret": true to each save in the scenario, so that its value is kept out of the Evidence'

NAMED_SAVES = Code(
    "credential-named-saved-values",
    "A saved value is named like a credential and is not marked secret.",
    _MARK_SECRET,
    fixable=True,
)
LIKE_SAVES = Code(
    "credential-like-saved-values",
    "A saved value with a harmless name is read from, sent as or shaped like a credential.",
    _MARK_SECRET,
    fixable=True,
)
LITERAL_CREDENTIAL = Code(
    "literal-credential",
    "A scenario spells out a password or a token.",
    'declare it under "secrets" and use {"source": "secret", "secret_id": ...}; change it if the file was shared',
)
UNUSED_SAVE = Code(
    "unused-saved-value",
    "No later step uses a saved value.",
    "use it as {saved:NAME} in a later step, or remove the save",
)
NO_BODIES = Code(
    "no-bodies-kept",
    "A scenario keeps no response bodies.",
    'set "request_body" and "response_body" to true under capture.network',
)
LIVE_CREDENTIAL = Code(
    "live-credential",
    "A capture holds a credential in a header, a cookie, a URL or a body.",
    "share the output of `envbuild scrub CAPTURE -o OUT` instead of this file",
)
PERSONAL_DATA = Code(
    "personal-data",
    "A field holds e-mail addresses or phone numbers.",
    "give `--mask FIELD` to `envbuild learn` or `envbuild scrub` to replace a field's values",
)
WITHHELD_RULE = Code(
    "withheld-rule",
    "An environment withholds a field or an operation.",
    "record calls that settle it, then learn again",
)
SINGLE_EXAMPLE = Code(
    "single-example-rule",
    "A rule of an environment rests on one example.",
    "record the same call again with other values, then learn again",
)
CONTRADICTED_CORRECTION = Code(
    "contradicted-correction",
    "A correction in `overrides.yaml` gives a wrong answer to a recorded call.",
    "correct it, or record the call again if the application has changed",
)

CODES = {
    code.name: code
    for code in (
        NAMED_SAVES,
        LIKE_SAVES,
        LITERAL_CREDENTIAL,
        UNUSED_SAVE,
        NO_BODIES,
        LIVE_CREDENTIAL,
        PERSONAL_DATA,
        WITHHELD_RULE,
        SINGLE_EXAMPLE,
        CONTRADICTED_CORRECTION,
    )
}
