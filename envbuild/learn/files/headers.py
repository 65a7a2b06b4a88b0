"""The headers of a download. One is left out where the rules that explain the recorded ones disagree."""

import re
from collections.abc import Iterator

from envbuild.learn.exchanges import Exchange, spread
from envbuild.learn.files.contents import Slot, is_whole
from envbuild.learn.synthesis.solve import solve
from envbuild.learn.synthesis.task import Proposal, Task
from envbuild.rules.expressions import NOT_KNOWN, Choice, Concat, Const, Expr, Logic, Path, agreed, call, own
from envbuild.rules.values import ABSENT, UNKNOWN
from envbuild.wire import first

_SAMPLE = 60
_FOR_ANY_FILE = ("application/octet-stream", "text/plain")
_PLAIN = "A-Za-z0-9._"  # what every application writes into a header as it is, beside the hyphen


def download_headers(slot: Slot, downloads: list[Exchange]) -> dict[str, Expr]:
    examples = _Examples(slot, spread([each for each in downloads if is_whole(each)], _SAMPLE))
    as_recorded = own(f"{slot.name}.served_as")
    headers = {"content-type": examples.content_type(), "content-disposition": examples.disposition()}
    if not isinstance(headers["content-type"], Const) or headers["content-type"] == NOT_KNOWN:
        headers["content-type"] = Logic("or", (as_recorded, headers["content-type"]))
    return {name: rule for name, rule in headers.items() if rule not in (NOT_KNOWN, Const(ABSENT))}


class _Examples:
    def __init__(self, slot: Slot, downloads: list[Exchange]) -> None:
        self.scopes = {each: slot.history.scope(each, each.subject) for each in downloads}
        self.sent_type = own(f"{slot.name}.content_type")
        self.fields = [own(name) for name, each in slot.type.fields.items() if not each.link]
        self.fields += [Path("path", (name,)) for each in downloads[:1] for name in each.path]
        self.names = [each for each in self.fields if self._holds_filenames(each)]
        # A file that is sent as a whole body has no name but the one that its entity gives it.
        nameless = any(each.exchanges[0].call.encoding != "multipart" for each, _ in slot.sources)
        self.sent_name: Expr = own(f"{slot.name}.filename")
        if nameless and self.names and self._holds_filenames(self.sent_name):
            self.sent_name = Logic("or", (self.sent_name, self.names[0]))

    def content_type(self) -> Expr:
        told = {each: _told(each, "content-type") or each.transaction.response_body.media_type for each in self.scopes}
        names = [each for each in (self.sent_name, *self.names) if self._holds_filenames(each)]
        types = [self.sent_type, *(call("media_type", each) for each in names[:1])]
        # Some frameworks add a charset to text.
        suffixes = {value[value.index(";") :] for value in told.values() if ";" in value}
        rules: list[Expr] = [*types]
        for rule, suffix in ((rule, suffix) for rule in types for suffix in sorted(suffixes)):
            bare_text = call("fits", rule, "text/[^;]*")
            rules.append(Choice(bare_text, Concat((rule, Const(suffix))), rule))
        # A type that follows the file is a constant by chance, unless it is one that any file may be given.
        constant = [Const(each) for each in list(told.values())[:1] if each]
        open_ended = (
            any(each.value.startswith(_FOR_ANY_FILE) for each in constant) or self._agreed(rules, told) == NOT_KNOWN
        )
        return self._agreed([*rules, *constant] if open_ended else rules, told)

    def disposition(self) -> Expr:
        told = {each: _told(each, "content-disposition") for each in self.scopes}
        if not any(told.values()):
            return Const(ABSENT)
        constant = [Const(value) for value in list(told.values())[:1] if "filename" not in value]
        named = [rule for each in (self.sent_name, *self.fields) for rule in self._naming(each, told)]
        return self._agreed([*constant, *named], told)

    def _naming(self, name: Expr, told: dict[Exchange, str]) -> Iterator[Expr]:
        """The header with the name in it, for names of those characters that were seen to stand there as they are."""
        values = {each: value for each in told if type(value := name.evaluate(self.scopes[each])) is str and value}
        shown = {each: value for each, value in values.items() if value in told[each].partition("=")[2]}
        for each, value in sorted(shown.items(), key=lambda item: -len(item[1]))[:1]:
            kind, _, parameters = told[each].partition("=")
            texts = f"\0{parameters}".split(value)
            texts[0] = f"{kind}={texts[0][1:]}"
            pieces = [piece for text in texts for piece in (name, Const(text)) if piece != Const("")][1:]
            written = Concat(tuple(pieces))
            plain = (value for one, value in shown.items() if written.evaluate(self.scopes[one]) == told[one])
            odd = sorted(set(re.sub(rf'[{_PLAIN}"\\-]|[^ -~]', "", "".join(plain))))
            yield Choice(call("fits", name, f"[{_PLAIN}{re.escape(''.join(odd))}-]+"), written, NOT_KNOWN)

    def _holds_filenames(self, name: Expr) -> bool:
        return any(call("media_type", name).evaluate(scope) for scope in self.scopes.values())

    def _agreed(self, rules: list[Expr], told: dict[Exchange, str]) -> Expr:
        def verdict(rule: Expr, download: Exchange) -> bool | None:
            value = rule.evaluate(self.scopes[download])
            return None if value is UNKNOWN or value is ABSENT else value == told[download]

        found = [each for each in solve(Task(list(told), map(Proposal, rules), verdict)) if each.explained]
        return agreed([each.rule for each in found]) if found else NOT_KNOWN


def _told(download: Exchange, name: str) -> str:
    return first(download.transaction.response_headers, name) or ""
