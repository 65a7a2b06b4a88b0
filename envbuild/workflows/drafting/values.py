"""A fresh value for an input, of the same sort as those that were recorded."""

import base64
import random
import re
from datetime import date, timedelta

from faker import Faker

from envbuild.capture.secrets.names import is_credential_name
from envbuild.jsontypes import Json
from envbuild.names import word_set, words
from envbuild.rules.expressions import Path
from envbuild.rules.values import ABSENT
from envbuild.workflows.drafting.moves import Move

_PROSE = word_set("description body content text comment note message excerpt summary detail")
_NAMES = word_set("name title subject label login username slug identifier")
_HANDLES = word_set("login username slug identifier")
_PEOPLE = word_set("user author person member customer contact")
_NOTES = ("We should {} before the next review", "The plan is to {}", "Ask the team how to {}", "Meant to {}")


class Values:
    def __init__(self, chance: random.Random) -> None:
        self._chance, self._faker = chance, Faker("en_US")
        self._faker.seed_instance(chance.getrandbits(64))

    def fresh(self, move: Move, path: Path, *, is_name: bool) -> Json:
        """ABSENT if no value can be made. Where the application may know only some values, it is one of those."""
        name, known = path.name, move.operation.inputs.get(f"{path.root}.{path.name}")
        chance, filled = self._chance, [each for each in move.recorded(path) if each not in (None, "", [], {})]
        if known and known.only is not None:
            filled = [each for each in filled if each in known.only]
        if not filled or is_credential_name(name):
            return ABSENT
        sample = chance.choice(filled)
        if known and known.only is not None:
            return sample
        if type(sample) is bool:
            return chance.random() < 0.5
        if type(sample) is not str:
            return sample
        if words(name)[-1:] == ("name",) and " " in sample and _PEOPLE & {*words(name), *words(move.effect.type)}:
            return self._faker.name()
        return self._text(
            words(name.removesuffix(".raw").rpartition(".")[2]), sample, filled, is_name, "base64" in name
        )

    def _text(self, named: tuple[str, ...], sample: str, recorded: list[Json], is_name: bool, coded: bool) -> str:
        chance, faker = self._chance, self._faker
        if re.match(r"\d{4}-(0[1-9]|1[0-2])-\d\d", sample):
            day = date(max(int(sample[:4]) % 9000, 1), int(sample[5:7]), 1) + timedelta(chance.randrange(28))
            return day.isoformat() + sample[10:]
        if re.fullmatch(r"#[0-9a-fA-F]{3,6}", sample) or {"color", "colour"} & set(named):
            return "#" * sample.startswith("#") + f"{chance.getrandbits(24):06x}"
        if re.fullmatch(r"\S+@\S+\.\w+", sample):
            return f"{faker.user_name()}@example.com"
        if sample.startswith(("http://", "https://")):
            return f"https://example.com/{self._handle('-')}"
        if _PROSE.intersection(named) and not is_name:
            note = chance.choice(_NOTES).format(faker.bs())
            return base64.b64encode(note.encode()).decode() if coded else note
        if not is_name and not _NAMES.intersection(named[-1:]):
            return sample
        if named[:1] in (("first",), ("last",)):
            return faker.first_name() if named[0] == "first" else faker.last_name()
        if _HANDLES.intersection(named) or not any(" " in str(each) for each in recorded):
            return self._handle(next((sign for sign in "-_" if any(sign in str(each) for each in recorded)), ""))
        return faker.bs().capitalize()

    def _handle(self, separator: str) -> str:
        return separator.join(re.sub(r"[^a-z ]", "", self._faker.bs().lower()).split()[-2:])
