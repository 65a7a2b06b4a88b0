"""A slug may change with its title, or pass to a new entity. So each such entity gets an id, which no page shows."""

import hashlib
from collections import defaultdict
from uuid import UUID

from envbuild.codecs.pages.keys import keys_among
from envbuild.learn.pages.session import Session, Visit
from envbuild.rules import slug


class Identities:
    def __init__(self, session: Session) -> None:
        self._shown: dict[str, set[int]] = defaultdict(set)  # by key: the epochs in which a page had it
        for page in session.pages if session.addresses.named else ():
            for key in {*keys_among(page.root.html, session.addresses), *(key for _, key in page.form.keys)}:
                self._shown[key].add(page.visit.epoch)
        self._since: dict[str, list[tuple[int, str]]] = defaultdict(list)  # by key: from which epoch it has which id
        for write in session.writes if session.addresses.named else ():
            self._follow(write, session)

    def of(self, key: str, epoch: int) -> str:
        return next((each for start, each in reversed(self._since[key]) if start <= epoch), _id(key, 0))

    def _follow(self, write: Visit, session: Session) -> None:
        """A write that brings in a key renames what it addressed, unless that is seen beside the new one."""
        old, now = write.keys[-1][1] if write.keys else "", write.epoch + 1
        if old and write.deletes:
            self._since[old].append((now, _id(old, now)))
            return
        texts = [each.strip() for each in write.fields.values()]
        for key, epochs in self._shown.items() if session.addresses.is_named(old) else ():
            is_new = min(epochs) >= now and not self._since[key] and session.addresses.is_named(key)
            spelled = is_new and key != old and any(key == each or slug.resembles(each, key) for each in texts)
            if spelled and not any(now <= each <= min(epochs) for each in self._shown.get(old, ())):
                self._since[key].append((now, self.of(old, write.epoch)))
                self._since[old].append((now, _id(old, now)))
                return


def _id(key: str, since: int) -> str:
    """It must not suggest an order."""
    return str(UUID(bytes=hashlib.sha256(f"{since} {key}".encode(errors="replace")).digest()[:16], version=4))
