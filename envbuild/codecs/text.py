"""Bytes as text."""


def utf8_or_latin1(raw: bytes) -> str:
    """Text for bytes of no stated encoding. Latin-1 has a character for every byte, so none is lost."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")


def to_bytes(text: str) -> bytes:
    """UTF-8, also for half a surrogate pair, which JSON and JavaScript allow."""
    return text.encode("utf-8", "surrogatepass")
