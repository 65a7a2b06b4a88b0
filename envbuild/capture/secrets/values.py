"""What a value looks like, whatever it is called."""

import re

from envbuild.capture.secrets.standins import JWT, UUID, is_stand_in
from envbuild.names import word_set, words_as_written

# Tokens whose issuer marks them with a prefix: the prefix, and what follows it.
ISSUED = {
    **dict.fromkeys(("ghp_", "gho_", "ghu_", "ghs_", "ghr_", "npm_", "hf_"), r"[A-Za-z0-9]{30,}"),
    **dict.fromkeys(("github_pat_", "glpat-", "glrt-", "gldt-", "glsa_", "glc_", "dckr_pat_", "hvs."), r"[\w-]{20,}"),
    **dict.fromkeys(("xoxb-", "xoxp-", "xoxa-", "xoxs-", "xoxc-", "xapp-"), r"\d[\w-]{15,}"),
    **dict.fromkeys(("sk_live_", "sk_test_", "rk_live_", "rk_test_", "whsec_"), r"[A-Za-z0-9]{16,}"),
    **dict.fromkeys(("shpat_", "shpss_", "dop_v1_", "lin_api_", "sntrys_", "sntryu_"), r"\w{32,}"),
    **dict.fromkeys(("AKIA", "ASIA"), r"[A-Z0-9]{16}(?![A-Za-z0-9])"),
    **dict.fromkeys(("$2a$", "$2b$", "$2y$"), r"\d\d\$[\w./]{53}"),
    "sk-": r"(?:proj-|ant-)[\w-]{20,}|[A-Za-z0-9]{32,}",
    "AIza": r"[\w-]{35}",
    "ya29.": r"[\w.-]{20,}",
    "SG.": r"[\w-]{22}\.[\w-]{43}",
    "pypi-AgE": r"[\w-]{40,}",
}
FORM = re.compile("|".join([JWT.pattern, *(f"{re.escape(key)}(?:{rest})" for key, rest in ISSUED.items())]), re.ASCII)
# `|(?!)` never matches. In early Python 3.11 releases, a possessive group without it can match wrongly.
PRIVATE_KEY = re.compile(r"PRIVATE KEY(?: BLOCK)?-----(?:\s|\\+[rn])*((?:[\w+/=:,\s\\]|-(?!----)|(?!)){16,}+)")

_PLACEHOLDER = re.compile(
    r"[*•●·xX.#_\s…-]*|(?i:true|false|null|none|nil|undefined|nan|deleted|\W*(?:redacted|filtered|hidden|masked)\W*)"
    r"|.*(?:\{saved:|\[REDACTED|\*{4}|\{\{[^{]*\}\}|\$\{[^{]*\}).*|[<{]%.+%[>}]"
    r"|<[\w -]+>|\{[\w.]+\}|\$[A-Z_]+|%s|(?:YOUR|your)[_ -].*|[a-z]{1,12}[_-](?:\.{3}|…|[xX]{3,})",
    re.DOTALL,
)
_TOKEN_TEXT = re.compile(r"[!#-&*-;=?-Z^_a-z|~]+")
_NOT_GENERATED = re.compile(r"\w+://.*|\d{4}-\d\d-\d\d.*|[\w.+-]+@[\w-]+\.[a-z.]+|/[a-z_/.-]*(?:[/?].*)?|[\d.,:+-]+")
_HEX = re.compile(r"[0-9a-fA-F]+")
_RUNS = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_WORDS = re.compile(r"(?:[^\W\d_]|[ _.:/'’-])+")
_WORD_OR_NUMBER = re.compile(
    r"\d{1,4}|(?:[^\W\d_]{1,5}|[A-Z]{6,14}|[^\W\d_][^\W\d_A-Z]{2,15}(?:[A-Z][a-z]{2,15}){0,3})\d{0,2}"
)
_LABEL_WORDS = word_set(
    "password passwords pass token secret key string str text required optional invalid incorrect missing empty "
    "blank input field boolean integer number object enabled disabled yes no on off set unset encrypted default "
    "unchanged error auth basic bearer write read include omit origin credentials"
)


def is_placeholder(value: str) -> bool:
    """Empty, a boolean, stars, a template's variable or a stand-in: there is nothing to hide."""
    return bool(_PLACEHOLDER.fullmatch(value)) or is_stand_in(value)


def has_credential_form(value: str) -> bool:
    """A JWT, a private key, or a token with its issuer's prefix, alone or after `Bearer`."""
    token = value.removeprefix("Bearer ")
    return bool(FORM.fullmatch(token) or PRIVATE_KEY.search(value)) and not is_stand_in(token)


def looks_generated(value: str, shortest: int = 16) -> bool:
    """Whether a machine made the value up: its letters and digits alternate more often than words do."""
    if len(value) < shortest or not _TOKEN_TEXT.fullmatch(value) or _NOT_GENERATED.fullmatch(value):
        return False
    if _HEX.fullmatch(value) or UUID.fullmatch(value):
        return True
    runs = _RUNS.findall(value)
    return len(runs) >= 3 and sum(map(len, runs)) / len(runs) < 3.6 and not _is_joined_words(value, runs)


def _is_joined_words(value: str, runs: list[str]) -> bool:
    return value.islower() and len(re.findall(r"[a-z]\d|\d[a-z]", value)) < 2 and len(runs) > 1


def could_be_token(value: str) -> bool:
    """Looser than `looks_generated`, for a value whose name already speaks for it."""
    if len(value) < 6 or not _TOKEN_TEXT.fullmatch(value):
        return False
    if value.isdigit():
        return len(value) >= 10
    return not _NOT_GENERATED.fullmatch(value) and (not is_words(value) or _is_unpronounceable(value))


def _is_unpronounceable(value: str) -> bool:
    return looks_generated(value, 10) or bool(re.search(r"[^\W_aeiouyAEIOUY]{7}", value))


def is_words(value: str) -> bool:
    return bool(_WORDS.fullmatch(value))


def reads_as_words(value: str) -> bool:
    """A word, a slug or a short code that a person made up, such as `approved`, `gpl-3.0` or `PhD`."""
    pieces = re.split(r"[ _./+-]", value)
    if not all(map(_WORD_OR_NUMBER.fullmatch, pieces)) or not any(map(str.isalpha, value)):
        return False
    is_serial = len(pieces) > 2 and len(set(map(len, pieces))) == 1 and len(pieces[0]) > 3
    is_passphrase = sum(len(piece) > 3 and piece.isalpha() for piece in pieces) > 3
    return not is_serial and not is_passphrase and not any(map(_is_unpronounceable, pieces))


def is_label(value: str) -> bool:
    """Text about a credential, such as a caption, a message or a type's name."""
    if looks_generated(value, 12):
        return False
    if re.search(r"\s", value):
        return not re.search(r"[a-z]\d+[a-z]|[A-Z][a-z]*\d+[a-z]", value) or value.count(" ") > 5
    if re.fullmatch(r"\w+://.*|/[\w/.-]+(?:\?.*)?|[#.][a-z_-]+", value):
        return True
    bare = value.rstrip(":*?!…")
    return is_words(bare) and (bare.istitle() or not bare.isascii() or _LABEL_WORDS.issuperset(words_as_written(bare)))
