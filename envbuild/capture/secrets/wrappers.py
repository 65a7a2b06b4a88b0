"""Text under base64, compressed or not: read it, and write other text the same way."""

import base64
import binascii
import gzip
import re
import zlib
from collections.abc import Iterator

# Text encodes to quartets that start with one of few characters, which rules out most other runs at once.
_QUARTET = r"[C-Za-f][A-Za-z0-9][\w+/-]"
_RUN = re.compile(
    rf"(?:{_QUARTET}[\w+/-]{_QUARTET}[\w+/-]{_QUARTET}|H4sI[\w+/-]{{8}}|eJ[\w+/-]{{14}})[\w+/-]*+={{0,2}}"
)
_START = re.compile(rf"(?<![\w+-]){_RUN.pattern}", re.ASCII)
_ALPHABET = bytes(byte if re.match(rb"[\w+/=-]", bytes([byte])) else ord(" ") for byte in range(256))
_SHORTEST_RUN = 11
_CONTROL = re.compile(r"[\x00-\x08\x0e-\x1f\x7f]")
_LARGEST = 32 << 20
_GZIP, _ZLIB = b"\x1f\x8b", b"\x78\x9c"


def wrapped_texts(text: str) -> Iterator[tuple[str, str]]:
    """Each run of base64 in the text that holds text, and the text that it holds."""
    # Picking out the long words first is several times faster than trying the pattern everywhere.
    words = dict.fromkeys(text.encode("ascii", "replace").translate(_ALPHABET).split())
    for run in _START.findall(b" ".join([word for word in words if len(word) >= _SHORTEST_RUN]).decode()):
        if (inner := unwrap(run)) is not None:
            yield run, inner


def unwrap(run: str) -> str | None:
    try:
        data = _decode(run)
        if data.startswith((_GZIP, _ZLIB)):
            inflater = zlib.decompressobj(zlib.MAX_WBITS | 32)
            data = inflater.decompress(data, _LARGEST)
            if not inflater.eof:
                return None
        inner = data.decode()
    except (ValueError, zlib.error):
        return None
    return None if _CONTROL.search(inner) else inner


def wrap_like(run: str, text: str) -> str:
    """`text` with the compression, alphabet and padding of `run`."""
    data, original = text.encode("utf-8", "replace"), _decode(run)
    if original.startswith(_GZIP):
        data = gzip.compress(data, mtime=0)
    elif original.startswith(_ZLIB):
        data = zlib.compress(data)
    unpadded = len(run) % 4 != 0
    encode = base64.urlsafe_b64encode if "-" in run or "_" in run else base64.b64encode
    return encode(data).decode().rstrip("=" if unpadded else "")


def _decode(run: str) -> bytes:
    bare = run.rstrip("=").replace("-", "+").replace("_", "/")
    return binascii.a2b_base64(bare + "=" * (-len(bare) % 4), strict_mode=True)
