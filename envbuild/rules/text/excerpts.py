"""The steps that keep the start of a text."""

ENDINGS = {
    "bracketed-hellip": " [&hellip;]",
    "bracketed-ellipsis": " […]",
    "bracketed-dots": " [...]",
    "spaced-dots": " ...",
    "spaced-ellipsis": " …",
    "hellip": "&hellip;",
    "dots": "...",
    "ellipsis": "…",
    "none": "",
}


def first_characters(text: str, count: str, ending: str = "none") -> str:
    return text if len(text) <= int(count) else text[: int(count)] + ENDINGS[ending]


def clip(text: str, count: str, ending: str = "none") -> str:
    """As `first_characters`, but the ending counts towards the limit."""
    return text if len(text) <= int(count) else text[: max(0, int(count) - len(ENDINGS[ending]))] + ENDINGS[ending]


def whole_words(text: str, count: str, ending: str = "none") -> str:
    """The words that fit in `count` characters."""
    if len(text) <= int(count):
        return text
    return (text[: int(count) + 1].rpartition(" ")[0] or text[: int(count)]) + ENDINGS[ending]


def first_words(text: str, count: str, ending: str = "none") -> str:
    words = text.split()
    return text if len(words) <= int(count) else " ".join(words[: int(count)]) + ENDINGS[ending]
