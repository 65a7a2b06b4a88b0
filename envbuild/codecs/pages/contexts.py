"""Write a value so that it stays text where it stands in markup, and change no more of it than that takes."""

import html
import re
from urllib.parse import quote

_QUOTED = r""""[^"]*"|'[^']*'"""
_INSIDE_TAG = rf"""(?:{_QUOTED}|[^"'>])*"""
# All that is closed, and then what is still open at the end.
_OPEN = re.compile(
    rf"<!--.*?-->|<(script|style)\b{_INSIDE_TAG}>.*?</\1\s*>|(?P<comment><!--.*)"
    rf"|<(?P<raw>script|style)\b{_INSIDE_TAG}>(?P<code>.*)|</?[a-z]{_INSIDE_TAG}>|(?P<tag><(?:[a-z/!?].*)?\Z)",
    re.IGNORECASE | re.DOTALL,
)
_ATTRIBUTE = re.compile(rf"""{_INSIDE_TAG}\s([\w:.@-]+)\s*=\s*(?:"([^"]*)|'([^']*))""")
_STRINGS = r""""(?:[^"\\\n]|\\.)*"|'(?:[^'\\\n]|\\.)*'"""
_IN_STRING = re.compile(rf"""(?:{_STRINGS}|[^"'`])*(?:"(?:[^"\\\n]|\\.)*|'(?:[^'\\\n]|\\.)*)""")
_CODE_ATTRIBUTE = re.compile(r"(?:data-)?(?:hx-)?on.*|srcdoc|style|[@:].*|[xv]-.*", re.IGNORECASE)
_RUNS_CODE = re.compile(r"(?:javascript|vbscript|data):", re.IGNORECASE)
ADDRESSES = frozenset({"href", "src", "action", "formaction"})


def as_code_points(pattern: str, text: str) -> str:
    return re.sub(pattern, lambda found: f"\\u{ord(found[0]):04x}", text)


def in_string(text: str) -> str:
    """Between a script's quotes."""
    return as_code_points(r"""[\x00-\x1f"'`\\<>&$\u2028\u2029]""", text)


def runs_code(address: str) -> bool:
    return bool(_RUNS_CODE.match(re.sub(r"[\x00-\x20]", "", address)))


def is_in_element(before: str) -> bool:
    return _opened(before) is None


def after_script(before: str, value: str) -> str | None:
    """Outside quotes only a number is safe."""
    return in_string(value) if _IN_STRING.fullmatch(before) else value if re.fullmatch(r"-?[0-9]*", value) else None


def after_markup(before: str, value: str) -> str | None:
    """None where no spelling would keep it text. Its entities stay, since it may have been escaped already."""
    opened = _opened(before)
    if opened is None:
        return value.replace("<", "&lt;").replace(">", "&gt;")
    if (opened["raw"] or "").lower() == "script":
        return after_script(opened["code"], value)
    attribute = _ATTRIBUTE.fullmatch(opened["tag"] or "")
    if attribute is None or _CODE_ATTRIBUTE.fullmatch(attribute[1]):
        return value if re.fullmatch(r"[0-9]*", value) else None
    if attribute[1].lower() in ADDRESSES:
        start = attribute[2] or attribute[3] or ""
        if runs_code(html.unescape(start + value)):
            return None
        value = quote(value, safe="%/+;", errors="replace") if "?" in start else value
    return html.escape(value).replace("&amp;", "&")


def _opened(markup: str) -> re.Match[str] | None:
    return next((each for each in _OPEN.finditer(markup) if each["comment"] or each["raw"] or each["tag"]), None)
