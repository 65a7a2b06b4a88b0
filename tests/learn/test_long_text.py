"""Learning takes memory in proportion to the length of the texts."""

import random
import string
import tracemalloc

from tests.support.collection import CREATED, HELD, Folders, create, plain, session
from tests.support.twins import learned


def prose(title, words):
    choose = random.Random(title).choices
    return " ".join("".join(choose(string.ascii_lowercase, k=6)) for _ in range(words))


def with_copies(application, sent):
    text = sent["text"]
    return {**plain(application, sent), "html": f"<p>{text}</p>", "joined": text.replace(" ", "-")}


def learn_with_texts_of(words):
    held, created = ([{"title": title, "text": prose(title, words)} for title in each] for each in (HELD[:2], CREATED))
    tracemalloc.start()
    try:
        return learned(Folders(with_copies, held), session(created)), tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()


def test_four_times_the_text_takes_at_most_four_times_the_memory():
    learn_with_texts_of(5)  # loads what learning imports
    (_, short), (lesson, long) = learn_with_texts_of(500), learn_with_texts_of(2000)
    _, sent = create("Lamp Oil", text=prose("Lamp Oil", 2000))

    assert long < 4.5 * short
    assert lesson.twins().sandbox.call("POST", "/api/folders", json=sent).json()["html"] == f"<p>{sent['text']}</p>"
