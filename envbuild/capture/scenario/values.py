"""The values that a run holds: declared secrets, and what its steps have saved."""

from collections.abc import Mapping
from urllib.parse import urlencode

from envbuild import pointers
from envbuild.capture.scenario.problems import StepFailed
from envbuild.capture.scenario.redaction import Redactor
from envbuild.capture.scenario.scalars import Number, Scalar, as_text, parse_json, scalar_at
from envbuild.capture.scenario.schema import LiteralValue, NamedValue, Save, Secret, SecretValue
from envbuild.capture.secrets.spellings import standard_spellings
from envbuild.codecs.text import to_bytes
from envbuild.errors import EnvbuildError

MAX_RESPONSE_CHARACTERS = 4_000_000
MAX_SAVED_CHARACTERS = 4_000_000
RESPONSE_TOO_LONG = f"the response is larger than {MAX_RESPONSE_CHARACTERS:,} characters, so nothing is saved from it"


class Values:
    def __init__(self, secrets: list[Secret], environ: Mapping[str, str]) -> None:
        if missing := [secret for secret in secrets if secret.environment_variable not in environ]:
            needs = (f"the secret {s.secret_id} needs the variable {s.environment_variable}" for s in missing)
            raise EnvbuildError("; ".join(needs), "set it in the environment, then run the scenario again")
        self.redactor = Redactor()
        self.saved: dict[str, Scalar] = {}
        self._declared = {secret.secret_id: environ[secret.environment_variable] for secret in secrets}
        self._secret_spellings: set[str] = set()
        for secret_id, value in self._declared.items():
            self.redactor.protect(value, secret_id)

    def resolve(self, value: LiteralValue | SecretValue) -> str:
        return value.value if isinstance(value, LiteralValue) else self._declared[value.secret_id]

    def with_query(self, url: str, query: list[NamedValue]) -> str:
        """`url` with `query` after its own query and before its fragment."""
        if not query:
            return url
        address, mark, fragment = url.partition("#")
        joint = "?" if "?" not in address else "" if address.endswith(("?", "&")) else "&"
        added = urlencode([(entry.name, to_bytes(self.resolve(entry.value))) for entry in query])
        return address + joint + added + mark + fragment

    def save(self, step_id: str, saves: list[Save], response: str, *, allow_empty: bool = True) -> None:
        """Keep every one of `saves` from the text of a response, or none of them."""
        if len(response) > MAX_RESPONSE_CHARACTERS:
            raise StepFailed(RESPONSE_TOO_LONG)
        document = parse_json(response, "the response")
        secrets = [save for save in saves if save.secret]
        # The page may already be using a secret, so it is hidden even when the step goes on to fail.
        for save in secrets:
            if isinstance(found := pointers.resolve(document, save.json_pointer), str | Number):
                self.redactor.protect(found if isinstance(found, str) else found.text, f"page:{step_id}.{save.name}")
        picked = [(save, scalar_at(document, save.json_pointer, "the response")) for save in saves]
        # An empty key would turn the address of one entity into that of them all.
        if empty := [save for save, value in picked if not (allow_empty or as_text(value).strip())]:
            raise StepFailed(f'the pointer "{empty[0].json_pointer}" names an empty text')
        saved = self.saved | {save.name: value for save, value in picked}
        spellings = set(self._secret_spellings)
        for save, value in picked:
            if save.secret:
                self.redactor.protect(as_text(value), f"page:{step_id}.{save.name}")
                spellings |= standard_spellings(as_text(value))
        if sum(map(len, [*map(as_text, saved.values()), *spellings])) > MAX_SAVED_CHARACTERS:
            raise StepFailed(
                f"a scenario keeps at most {MAX_SAVED_CHARACTERS:,} characters of saved values, "
                "counting each spelling of the secret ones"
            )
        self.saved, self._secret_spellings = saved, spellings

    def forget(self, saves: list[Save]) -> None:
        """What an earlier step saved under the same name must not pass for what this one was to save."""
        for save in saves:
            if not save.keep:
                self.saved.pop(save.name, None)
