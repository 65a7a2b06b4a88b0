"""Find the requests with which the person signed in."""

import re
from itertools import islice, takewhile

from envbuild.capture.secrets.names import Role, role_of
from envbuild.capture.transaction import Transaction
from envbuild.graph.coincidence import label
from envbuild.names import words
from envbuild.workflows.distill.operations import action_of, is_write, succeeded
from envbuild.workflows.distill.recording import Recording

_SIGNING_IN = ("login", "logon", "signin", "session", "auth", "token", "mfa", "otp", "twofactor", "verify", "challenge")
_OTHER_USES = ("signup", "register", "reset", "change", "forgot", "invite")
_CODE_WORDS = frozenset({"otp", "totp", "hotp", "mfa", "fa", "passcode", "factor"})
_MOST_STEPS = 4  # after the password


def is_code_field(name: tuple[str, ...], value: str) -> bool:
    return bool(_CODE_WORDS.intersection(name) or {"code", "token", "pin"}.intersection(name)) and _looks_typed(value)


def _looks_typed(value: str) -> bool:
    """Digits, or the stand-in of a short secret; a token that a page supplied is neither."""
    digits = value.replace(" ", "").replace("-", "")
    return re.fullmatch(r"\d{4,10}|redacted\d{6}|\[REDACTED.*", digits) is not None


def find_sign_ins(recording: Recording) -> list[list[Transaction]]:
    """The writes of each sign-in: perhaps a user name alone, then the password, then perhaps a one-time code."""
    found: list[list[Transaction]] = []
    for transaction in recording.transactions:
        if transaction.method == "POST" and succeeded(transaction) and _signs_in(recording, transaction):
            found.append([*_name_step(recording, transaction), transaction, *_code_steps(recording, transaction)])
    return found


def sign_in_for(recording: Recording, goal: Transaction) -> list[Transaction]:
    """The last sign-in before `goal`, since any before that failed or was replaced; else the last of all."""
    usable = [steps for steps in find_sign_ins(recording) if steps[0].origin == goal.origin]
    earlier = [steps for steps in usable if recording.order(steps[0]) <= recording.order(goal)]
    own = [steps for steps in earlier if steps[0].capture == goal.capture]
    return (own or earlier or usable or [[]])[-1]


def says_sign_in(text: str) -> bool:
    joined = "".join(words(text)).replace("author", "")
    return any(word in joined for word in _SIGNING_IN) and not any(word in joined for word in _OTHER_USES)


def _named_for_it(transaction: Transaction) -> bool:
    return says_sign_in(" ".join([*transaction.path.rstrip("/").split("/")[-2:], action_of(transaction)]))


def _typed_fields(recording: Recording, transaction: Transaction) -> list[tuple[tuple[str, ...], str]]:
    return [
        (label(transaction, place), value)
        for place, value in recording.sent(transaction).items()
        if place.part == "body"
        and ((source := recording.supplier(transaction, place)) is None or source.place.part == "client")
    ]


def _signs_in(recording: Recording, transaction: Transaction) -> bool:
    fields = _typed_fields(recording, transaction)
    passwords = [name for name, _ in fields if role_of("_".join(name)) is Role.PASSWORD and not _CODE_WORDS & set(name)]
    if len(passwords) > 1:  # a new password, and its confirmation or the old one
        return False
    gives_token = any(
        place.part in ("body", "header") and recording.holds_secret(value)
        for place, value in recording.supplied_by(transaction)
    )
    if not passwords:
        # A key or Basic credentials exchanged for a token.
        has_key = any(role_of("_".join(name)) is Role.KEY and name[-1] in ("key", "secret") for name, _ in fields)
        has_basic = dict(transaction.request_headers).get("authorization", "").startswith("Basic ")
        return (has_key or has_basic) and gives_token and _named_for_it(transaction)
    if _named_for_it(transaction):
        return True
    # Otherwise it could as well be making an account for someone else.
    opens_session = gives_token or "set-cookie" in dict(transaction.response_headers)
    is_first = all(each.path == transaction.path for each in recording.before(transaction) if is_write(each))
    return opens_session and is_first and len(fields) <= 4 and transaction.status != 201


def _name_step(recording: Recording, password: Transaction) -> list[Transaction]:
    earlier = (each for each in recording.before(password) if is_write(each))
    previous = next((each for each in earlier if succeeded(each) and not _signs_in(recording, each)), None)
    if previous is None or not _named_for_it(previous):
        return []
    asked = {word for name, _ in _typed_fields(recording, previous) for word in name}
    return (
        [previous]
        if asked & {"user", "username", "email", "login", "identifier"} and "out" not in previous.path
        else []
    )


def _code_steps(recording: Recording, password: Transaction) -> list[Transaction]:
    def has_code(transaction: Transaction) -> bool:
        # A bare `code` is as often a coupon or a postcode.
        named = _named_for_it(transaction) or transaction.path == password.path or "2fa" in transaction.path
        fields = _typed_fields(recording, transaction)
        return any(is_code_field(name, value) and (named or _CODE_WORDS & set(name)) for name, value in fields)

    writes = islice(filter(is_write, recording.after(password)), _MOST_STEPS)
    following = list(
        takewhile(lambda each: has_code(each) or (_named_for_it(each) and not _signs_in(recording, each)), writes)
    )
    accepted = [each for each in following if has_code(each) and succeeded(each)]
    if not accepted:
        return []
    # The requests that had the code sent, then the last attempt: the ones before it were mistyped.
    return [*takewhile(lambda each: not has_code(each), following), accepted[-1]]
