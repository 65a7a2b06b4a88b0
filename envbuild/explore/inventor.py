"""New values: like the recorded ones in form, and unlike them, each other and all that the application holds."""

import hashlib
import random
import re
import uuid
from collections.abc import Callable
from itertools import count

from envbuild.explore.slots import Slot
from envbuild.jsontypes import Json
from envbuild.rules.tokens import UUID

# Neither in alphabetical order nor of one case, so that lists show how they sort.
_STEMS = ("Maple", "cedar", "Willow", "Aspen", "rowan", "Birch", "Spruce", "hazel", "Larch", "olive", "Juniper")
_CONSONANTS = "bcdfghjklmnpqrstvwxz"
_WORDS = re.compile(r"[^\W_][\w' &.,-]*[^\W_]|[^\W_]")


class Inventor:
    """Every text holds the run's `mark`, by which what was left behind can be found."""

    def __init__(self, seed: int, is_taken: Callable[[str], bool] = lambda mark: False, secret: str = "") -> None:
        self.random, self._numbers = random.Random(seed), count()
        self._password = hashlib.sha256(f"{seed} {secret}".encode()).hexdigest()
        self.mark = ""
        self.avoid(is_taken)

    def avoid(self, is_taken: Callable[[str], bool]) -> None:
        while not self.mark or is_taken(self.mark):
            self.mark = "".join(self.random.choices(_CONSONANTS, k=4))

    def word(self) -> str:
        """Letters only: digits at the end would pass for the number that sets a duplicate apart."""
        number = next(self._numbers)
        serial = "".join(chr(ord("a") + number // 26**power % 26) for power in range(3))
        return f"{_STEMS[number % len(_STEMS)]}{self.mark}{serial}"

    def marks_in(self, data: Json) -> set[str]:
        return set(re.findall(f"{self.mark}[a-z]{{3}}", repr(data).lower()))

    def text_for(self, slot: Slot, telling: str = "") -> Json:
        """`telling` is a text that the value is to begin with."""
        recorded = slot.value
        if type(recorded) is not str or recorded.isdecimal():
            return type(recorded)(self.random.randrange(10**8, 2 * 10**8))
        if UUID.fullmatch(recorded):
            return str(uuid.UUID(bytes=hashlib.sha256(self.word().encode()).digest()[:16], version=4))
        if re.fullmatch(r"[^@\s]+@[^@\s]+\.\w+", recorded):
            return f"{self.word().lower()}@example.com"
        if telling or slot.role == "prose" or slot.choices:
            tags = re.fullmatch(r"(<\w+>).*(</\w+>)\s*", recorded, re.DOTALL)
            text = f"{telling} {self.word()}" if telling else f"{self.word()} Trail"
            return f"{tags[1]}{text}{tags[2]}" if tags else text
        return self.name_like(recorded)

    def name_like(self, recorded: str) -> str:
        """With its case, its separator and the signs around it."""
        core = max(_WORDS.findall(recorded), key=len, default=recorded)
        separator = next(iter(re.findall(r"[-_]", core)), "")
        name = self.word() + (separator and f"{separator}trail")
        extension = next(iter(re.findall(r"\.\w{2,4}$", core)), "")
        name = name.upper() if core.isupper() else name.capitalize() if core[:1].isupper() else name.lower()
        return recorded.replace(core, name + extension, 1)

    def password(self) -> str:
        """The same for one seed, but not to be guessed without the run's own credentials."""
        return f"Xq7-{self._password[:20]}"
