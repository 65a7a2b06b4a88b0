"""New values that are like the recorded ones in kind."""

import re
import uuid
from collections import defaultdict
from collections.abc import Callable
from random import Random

from faker import Faker

from envbuild.environments.seeding.recipes import Slot
from envbuild.jsontypes import Json
from envbuild.names import words
from envbuild.rules import clock, patterns
from envbuild.rules.tokens import UUID, form_of, generate, looks_random
from envbuild.rules.values import as_text

DAY = 86400
_CHOOSING = {"state", "status", "type", "kind", "visibility", "role", "level", "mode", "format", "priority", "stage"}
_CHOOSING |= {"language", "locale", "timezone", "currency", "unit", "branch", "method", "scope", "permission"}
_PROSE = {"description", "body", "content", "text", "comment", "comments", "notes", "note", "excerpt", "message", "bio"}
_TITLES = {"name", "title", "subject", "label", "summary", "slug", "identifier"}
# Faker's templates, for a field whose name ends in these words. The parts in braces are one person's throughout a call.
_BY_NAME = {
    ("first", "name"): "{first}",
    ("firstname",): "{first}",
    ("last", "name"): "{last}",
    ("lastname",): "{last}",
    ("surname",): "{last}",
    ("full", "name"): "{first} {last}",
    ("author", "name"): "{first} {last}",
    ("username",): "{login}",
    ("login",): "{login}",
    ("phone",): "{{phone_number}}",
    ("city",): "{{city}}",
    ("location",): "{{city}}",
    ("company",): "{{company}}",
}
_BY_SHAPE = {
    r"[^@\s]+@[^@\s]+\.\w+": "{login}@{{safe_domain_name}}",
    r"\d{1,3}(\.\d{1,3}){3}": "{{ipv4_private}}",
}
_SENTENCES = (
    "We need to {{bs}}.",
    "{{first_name}} would like to {{bs}} by Friday.",
    "{{catch_phrase}}, as agreed with {{last_name}}.",
    "The team in {{city}} plans to {{bs}}.",
    "Ask {{first_name}} {{last_name}} for the details.",
    "This should help us {{bs}}.",
)
_PEOPLE = {"user", "author", "member", "person", "customer", "contact", "employee"}
_PLAIN = re.compile(r"[^\W_][^{}\[\]<>=/\\:]*|")
_ONE_TAG = re.compile(r"(<(\w+)>).*(</\2>)\s*", re.DOTALL)
_LONGEST_TITLE = 60

Maker = Callable[[], Json]


class Values:
    """The same seed gives the same values, with the same release of Faker."""

    def __init__(self, seed: int) -> None:
        self.random = Random(seed)
        self._faker = Faker("en_US", use_weighting=False)
        self._faker.seed_instance(seed)
        self._given: dict[tuple[str, str] | None, set[str]] = defaultdict(set)
        self._title, self._shift = "", 0.0
        self._person: dict[str, str] = {}

    def begin_call(self) -> None:
        """A call's name and slug tell of one thing, and its times keep their distances."""
        self._title, self._person, self._shift = "", {}, self.random.randrange(-60, 120) * DAY

    def maker(self, slot: Slot, held: list[Json], is_time: bool) -> tuple[Maker, bool]:
        """What gives the input its values, and whether it chooses among a few. `held` are the field's in the state."""
        pick, known = self.random.choice, slot.known
        seen = [each for each in slot.recorded if each not in (None, "")] or slot.recorded
        if known.only is not None or not slot.fills:
            return lambda: pick(known.only or slot.recorded), bool(known.only)
        kind, name = type(seen[0]), words(slot.fills[1])
        seen, held = ([each for each in values if type(each) is kind and each != ""] for values in (seen, held))
        if not seen or kind not in (bool, str, int, float):
            return lambda: pick(slot.recorded), False
        if kind is bool:
            return lambda: self.random.random() < (sum(held) + 1) / (len(held) + 3), True
        if (is_time or (kind is str and not seen[0].isdecimal())) and (
            times := [*filter(None, map(clock.parse, seen))]
        ):
            return lambda: clock.render(times[0][0] + self._shift, times[0][1]), False
        if not slot.unique and _is_a_choice(name, seen, held):
            choices = [*seen, *held, *(each for each in slot.choices if each in held)]
            return lambda: pick(choices), True
        if kind is not str or all(each.isdecimal() for each in seen):
            return self._number(slot, [float(each) for each in seen], kind), False
        text = self._text(slot, seen, name)
        return (lambda: pick(seen)) if text is None else lambda: self._fitted(slot, text), False

    def _number(self, slot: Slot, seen: list[float], kind: type) -> Maker:
        low, high = min(seen), max(seen)
        if slot.unique:
            return lambda: kind(self.random.randrange(int(high) + 1, int(high) + 10**6))
        if kind is float:
            return lambda: min(high, max(low, round(self.random.uniform(low, high) * 4) / 4))
        return lambda: kind(self.random.randint(int(low), int(high)))

    def _text(self, slot: Slot, seen: list[str], name: tuple[str, ...]) -> Callable[[], str] | None:
        """None for a text with a structure that made-up words would break."""
        faker, first, type_name = self._faker, seen[0], slot.fills[0] if slot.fills else ""
        template = next((each for shape, each in _BY_SHAPE.items() if re.fullmatch(shape, first)), None)
        template = template or _BY_NAME.get(name[-2:]) or _BY_NAME.get(name[-1:])
        if template or (name == ("name",) and " " in first and _PEOPLE.intersection(words(type_name)[-1:])):
            return lambda: self._personal(template or "{first} {last}")
        if UUID.fullmatch(first):
            return lambda: str(uuid.UUID(int=self.random.getrandbits(128), version=4))
        if all(re.fullmatch("#?[0-9a-fA-F]{6}|#[0-9a-fA-F]{3}", each) for each in seen):
            return lambda: f"{'#' * first.startswith('#')}{self.random.getrandbits(24):06x}"
        if all(map(looks_random, seen)) and (form := form_of(seen)):
            return lambda: form[0] + generate(form[1], self.random.randbytes(32), 0)
        if re.match("https?://", first):
            return lambda: f"https://{faker.safe_domain_name()}/{self._slug_like('a-b')}"
        if tags := _ONE_TAG.fullmatch(first):
            return lambda: f"{tags[1]}{self._prose(3)}{tags[3]}"
        plain = [each for each in seen if _PLAIN.fullmatch(each)]
        if _PROSE.intersection(name[-1:]) and not slot.unique and first[0] not in "{[":
            return lambda: self._prose(3)
        if not (plain or slot.unique):
            return None
        if all(" " not in each for each in seen):
            return lambda: self._slug_like(first)
        if 2 * sum(each.endswith(".") for each in seen) > len(seen):
            return lambda: self._prose(1)
        return self._titled if _TITLES.intersection(name[-1:]) else lambda: str(faker.catch_phrase())

    def _personal(self, template: str) -> str:
        if not self._person:
            first, last = self._faker.first_name(), self._faker.last_name()
            self._person = {"first": first, "last": last, "login": f"{first}{last}".lower()}
        return str(self._faker.parse(re.sub(r"\{(first|last|login)\}", lambda at: self._person[at[1]], template)))

    def _prose(self, most: int) -> str:
        return str(self._faker.parse(" ".join(self.random.sample(_SENTENCES, self.random.randint(1, most)))))

    def _titled(self) -> str:
        if not self._title:
            made = self._faker.bs() if self.random.random() < 0.5 else self._faker.catch_phrase()
            self._title = " ".join(re.findall("[A-Za-z0-9-]+", made))[:_LONGEST_TITLE].strip().capitalize()
        return self._title

    def _slug_like(self, recorded: str) -> str:
        """With its case, its separator, its extension and the signs around it."""
        before, recorded, after = next(iter(re.findall(r"^(\W*)(\w.*?)(\W*)$", recorded)), ("", "a", ""))
        extension = next(iter(re.findall(r"\.[a-z]{2,4}$", recorded)), "")
        separator = next(iter(re.findall(r"[-_.]", recorded.removesuffix(extension))), "")
        slug = (separator or "-" * recorded.islower()).join(re.findall(r"\w+", self._titled())[-2:]) + extension
        slug = slug.upper() if recorded.isupper() else slug.capitalize() if recorded[0].isupper() else slug.lower()
        return before + slug + after

    def _fitted(self, slot: Slot, make: Callable[[], str]) -> str:
        text = make()
        if slot.known.within and len(text) > slot.known.within[1]:
            text = text[: int(slot.known.within[1])].rstrip()
        if slot.known.form and not patterns.fullmatch(slot.known.form, text) and not slot.unique:
            return as_text(self.random.choice(slot.recorded))
        if slot.unique:
            given, plain, number = self._given[slot.fills], text, 1
            while text.lower() in given:
                number += self.random.randint(1, number)
                text = re.sub(r"(?=@|\.[a-z]{2,4}$|\W*$)", f"{' ' * (' ' in plain)}{number}", plain, count=1)
            given.add(text.lower())
        return text


def _is_a_choice(name: tuple[str, ...], seen: list[Json], held: list[Json]) -> bool:
    if _CHOOSING.intersection(name[-1:]) or name[-1:] in (("id",), ("ids",)):
        return True
    if (_TITLES | _PROSE).intersection(name[-1:]) or any(" " in as_text(each) for each in seen):
        return False
    return len(held) >= 4 and 2 * len({*seen, *held}) <= len(held) and type(seen[0]) is str
