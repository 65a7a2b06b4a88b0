"""`--fix`: mark saves as secret by the smallest edit of a scenario's text."""

import codecs
import json
import os
import stat
from collections.abc import Iterable
from pathlib import Path

from envbuild.atomic import write_atomically
from envbuild.warnings.positions import members, offsets

_MARKS = (codecs.BOM_UTF32_LE, codecs.BOM_UTF32_BE, codecs.BOM_UTF16_LE, codecs.BOM_UTF16_BE, codecs.BOM_UTF8)
_ENCODINGS = ("utf-32-le", "utf-32-be", "utf-16-le", "utf-16-be", "utf-8")


def fix_file(path: Path, saves: Iterable[str]) -> None:
    """Keeps the file's encoding, byte order mark, line ends and permissions, and a link stays a link."""
    content = path.read_bytes()
    marked = ((mark, name) for mark, name in zip(_MARKS, _ENCODINGS, strict=True) if content.startswith(mark))
    mark, encoding = next(marked, (b"", json.detect_encoding(content)))
    text = marked_secret(content[len(mark) :].decode(encoding, "surrogatepass"), saves)
    target, mode = Path(os.path.realpath(path)), stat.S_IMODE(path.stat().st_mode)
    write_atomically(target, mark + text.encode(encoding, "surrogatepass"), mode=mode)
    target.chmod(mode)


def marked_secret(text: str, saves: Iterable[str]) -> str:
    for start in sorted(set(offsets(text, saves).values()), reverse=True):
        listed = list(members(text, start))
        if stated := [member for member in listed if member.step == "secret"]:
            text = f"{text[: stated[-1].value_start]}true{text[stated[-1].end :]}"
            continue
        last = listed[-1]
        # The new member is spaced as the last one is.
        comma = text[listed[-2].end : last.start] if len(listed) > 1 else ", "
        colon = text[text.rindex('"', last.start, last.value_start) + 1 : last.value_start]
        text = f'{text[: last.end]}{comma}"secret"{colon}true{text[last.end :]}'
    return text
