"""The names by which a user asks for a tape."""

import unicodedata
from collections import Counter
from collections.abc import Mapping
from itertools import count
from pathlib import Path

from envbuild.capture.transaction import Capture
from envbuild.environments.engine.replay.tapes import Tapes


def name_files(tapes: Tapes, captures: Mapping[str, Capture]) -> None:
    """An environment must not depend on where it was learned, so a folder is kept only to tell namesakes apart."""
    paths = {name: [each.absolute() for each in (capture.path, *capture.copies)] for name, capture in captures.items()}
    pending, named = {path for held in paths.values() for path in held}, dict[Path, str]()
    for depth in count(1):
        uses = Counter(path.parts[-depth:] for path in pending)
        named |= {path: "/".join(path.parts[-depth:]) for path in pending if uses[path.parts[-depth:]] == 1}
        if not (pending := pending - named.keys()):
            break
    for tape in tapes.tapes:
        # An archive may hold several captures. Its name stands for the first.
        tape.files[:] = [unicodedata.normalize("NFC", named.pop(path)) for path in paths[tape.name] if path in named]
