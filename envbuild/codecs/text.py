"""Bytes as text."""


def utf8_or_latin1(raw: bytes) -> str:
    """Text for bytes of no stated encoding. Latin-1 has a character for every byte, so none is lost."""
    try:
        return raw.decode()
    except UnicodeDecodeError:
        return raw.decode("latin-1")
