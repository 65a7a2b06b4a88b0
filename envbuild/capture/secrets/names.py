"""What a name says about its value, judged by its words in any case style, also run together."""

import re
from enum import Enum
from functools import lru_cache

from envbuild.names import word_set, words_as_written


class Role(Enum):
    """How far a name alone goes towards calling its value a credential."""

    PASSWORD = "password"  # chosen by a person, so any text will do
    KEY = "key"  # issued, and a credential whatever it looks like: `api_key`, `csrf_token`
    TOKEN = "token"  # a credential unless the traffic shows it to be an id or a cursor: `token`, `session_id`
    MAYBE = "maybe"  # only with a generated value: `token_staging2`, `tokens`
    IN_URL = "in-url"  # only with a generated value, and only as a parameter: `key`, `code`, `sig`
    NONE = "none"


_PASSWORDS = word_set(
    "password passwords passwd passphrase passcode pwd pw pswd psw otp totp hotp cvv cvc "
    "passwort kennwort wachtwoord contrasena senha motdepasse"
)
_KEYS = word_set("secret secrets jwt bearer authorization authorisation credential credentials creds mnemonic psk")
_FORGERY_GUARDS = word_set("csrf xsrf nonce antiforgery sesskey")
_TOKENS = word_set("token session sess sessid sid auth cookie cookies pat")
_IN_URL = word_set("key code sig signature ticket hmac samlresponse assertion")

# Words that name a credential only after one of these.
_SIGN_IN = "user admin new old current confirm db login smtp auth account root master mail proxy ftp app"
_SECOND_FACTOR = "auth authorization verification verify recovery backup mfa fa otp totp reset security sms login"
_KEY_KINDS = (
    "api access secret private priv signing encryption crypto session auth master license licence app application "
    "client consumer account subscription admin service shared activation reset recovery hmac stream deploy "
    "developer security server webhook token csrf xsrf form functions aes"
)
_NEEDS_QUALIFIER = {
    "key": (word_set(_KEY_KINDS), Role.KEY),
    "pass": (word_set(_SIGN_IN) | {""}, Role.PASSWORD),
    "pin": (word_set("user login card security sim auth account access"), Role.PASSWORD),
    "code": (word_set(_SECOND_FACTOR) | word_set("pin pass access device activation"), Role.KEY),
    "codes": (word_set("recovery backup"), Role.KEY),
    "verifier": (word_set("code oauth pkce"), Role.KEY),
    "assertion": (word_set("client saml"), Role.KEY),
    "signature": (word_set("oauth amz goog"), Role.KEY),
}
_ISSUED_TOKENS = word_set(f"{_KEY_KINDS} refresh id bearer oauth jwt authenticity verification login remember bot")
# What stands before `token` in the name of a cursor, a version or a unit of text.
_OTHER_TOKENS = word_set(
    "page paging pagination next prev previous continuation continue cursor sync resume skip delta scroll after before "
    "idempotency idempotence change concurrency version lock cancel cancellation design color colour theme "
    "start end stop eos bos pad unk sep cls mask search first last per"
)
# A name that starts so is a flag, a count or a label.
_ABOUT = word_set(
    "is has have can should needs need use uses with without no show hide enable enabled disable allow require "
    "requires required must force include remember forgot lost max min num total count invalid missing wrong label"
)
# A credential's name may go on with these and still name the credential.
_SAME_THING = word_set(
    "value val string str text raw plain plaintext data hash hashed digest encrypted encoded b base hex pem json "
    "header confirm confirmation confirmed again repeat retype verify verification new old current code "
    "admin user prod production staging dev test local main primary secondary v one two jar"
)
# After these even `csrf` or `nonce` is only the topic of the name.
_ATTRIBUTES = word_set(
    "id ids uid uuid guid count type types kind name names url uri path endpoint link at on time date expires expiry "
    "expiration ttl age length size limit enabled disabled required protection error message label title field "
    "param policy status state mode method hint description exempt life lifetime timeout origins version sha ref "
    "ize izer ized ization ise iser ary less"
)
_STEMS = re.compile(
    "(password(?:s$)?|passwd|passphrase|passcode|token(?:s$)?|secret(?:s$)?|(?<!^an)nonce|csrf|xsrf|antiforgery|jwt"
    "|bearer|credentials?|sesskey|sessid$|session|cookies?|authori[sz]ation|pwd$)"
)
_QUALIFIERS = "|".join(sorted(word_set(f"{_KEY_KINDS} {_SIGN_IN} {_SECOND_FACTOR} pin basic")))
_COMPOUND = re.compile(f"(.*?)({_QUALIFIERS})(key|pass|code|pw|otp|auth)")
_ONLY_CREDENTIALS = re.compile(
    r"secret|token|jwt|[cx]srf|psk|mnemonic|verifier|signature"
    r"|(?:api|access|auth|priv|private|signing|encryption|crypto|master|hmac|aes)[\W_]?key",
    re.IGNORECASE,
)
# What stands before `key` when it looks something up, or is meant to be known.
_OTHER_KEYS = word_set(
    "idempotency cache request partition routing surrogate websocket public publishable pub site sort primary "
    "foreign object project row"
)
_LONGEST_NAME = 200


def is_credential_name(name: str) -> bool:
    """Whether the name says that its value is a credential: `apikey` does, `token_count` does not."""
    return role_of(name) in (Role.PASSWORD, Role.KEY, Role.TOKEN)


def has_other_meanings(name: str) -> bool:
    """Whether ordinary data also goes by this credential's name, as by `authorization`, `license_key` or `pass`."""
    role = role_of(name)
    if role is Role.PASSWORD:
        return words_as_written(name) == ["pass"]
    return role is Role.TOKEN or (role is Role.KEY and not _ONLY_CREDENTIALS.search(name))


def is_keyed_header(name: str) -> bool:
    """A vendor's header for a key or a signature: `X-Key`, `Acme-Key`, `X-Hub-Signature-256`."""
    parts = [part for part in words_as_written(name) if not part.isdigit()]
    return len(parts) > 1 and parts[-1] in ("key", "signature", "sig", "ticket") and _OTHER_KEYS.isdisjoint(parts)


def is_attribute(name: str) -> bool:
    """Whether a member of this name describes the credential that holds it."""
    return not _ATTRIBUTES.isdisjoint(words_as_written(name)[-1:])


@lru_cache(maxsize=1 << 16)
def role_of(name: str) -> Role:
    parts = [part for word in words_as_written(name[-_LONGEST_NAME:]) for part in _split_run_together(word)]
    if not parts or (len(parts) > 1 and parts[0] in _ABOUT and parts[:2] not in _DESPITE_ABOUT):
        return Role.NONE
    if parts[-2:] == ["security", "answer"] or (name.isupper() and parts[-1] == "pass"):
        return Role.PASSWORD
    for index in reversed(range(len(parts))):
        before, word, after = parts[index - 1] if index else "", parts[index], parts[index + 1 :]
        role = _role_of_word(before, word)
        if role is not Role.NONE:
            return _role_with_ending(role, word, after)
    if (
        parts[-1] == "authentication"
        or parts in (["access"], ["refresh"])
        or (name.isupper() and is_keyed_header(name))
    ):
        return Role.MAYBE
    return Role.IN_URL if parts[-1] in _IN_URL and len(parts) == 1 else Role.NONE


_DESPITE_ABOUT = (["remember", "token"], ["remember", "me"], ["remember", "user"])


def _split_run_together(word: str) -> list[str]:
    parts: list[str] = []
    for piece in filter(None, _STEMS.split(word)):
        compound = None if piece in _PASSWORDS or piece == "sesskey" else _COMPOUND.fullmatch(piece)
        parts += filter(None, compound.groups()) if compound else [piece]
    return parts


def _role_of_word(before: str, word: str) -> Role:
    if word in _PASSWORDS:
        return Role.PASSWORD
    if word in _KEYS or word in _FORGERY_GUARDS:
        return Role.KEY
    if word in _NEEDS_QUALIFIER:
        qualifiers, role = _NEEDS_QUALIFIER[word]
        return role if before in qualifiers else Role.NONE
    if word == "token":
        if before in _OTHER_TOKENS or before.endswith("page"):
            return Role.NONE
        return Role.KEY if before in _ISSUED_TOKENS else Role.TOKEN
    if word in _TOKENS:
        return Role.TOKEN
    return Role.MAYBE if word == "tokens" or (word == "keys" and before in ("api", "secret")) else Role.NONE


def _role_with_ending(role: Role, word: str, after: list[str]) -> Role:
    if word in ("session", "sess") and after == ["id"]:
        return Role.TOKEN
    if word in ("secret", "secrets") and after == ["answer"]:
        return Role.PASSWORD
    if role is Role.TOKEN and word != "token" and after and after[0] in ("user", "admin", "data", "code"):
        return Role.NONE if after[0] != "data" else Role.MAYBE
    if all(each in _SAME_THING or (len(each) == 1 and each != "s") for each in after):
        return role
    if after[0] in ("for", "of"):
        return role
    if after[0] in _ATTRIBUTES or after[-1] in _ATTRIBUTES:
        return Role.NONE
    if word in _FORGERY_GUARDS:
        return role  # a page names each nonce after its action
    return Role.NONE if role is Role.TOKEN and word != "token" else Role.MAYBE
