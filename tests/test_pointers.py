import pytest

from envbuild import pointers

DOCUMENT = {"a/b": {"~": ["x", "word"]}, "": 0}


@pytest.mark.parametrize(
    ("pointer", "expected"),
    [
        pytest.param("", DOCUMENT, id="the-whole"),
        pytest.param("/", 0, id="a-blank-key"),
        pytest.param("/a~1b/~0/1", "word", id="escapes"),
        pytest.param("/a~1b/~0/1/0", None, id="a-text-has-no-items"),
        pytest.param("/a~1b/~0/01", None, id="a-leading-zero"),
        pytest.param("/a~1b/~0/-", None, id="the-end-of-a-list"),
        pytest.param("/a~1b/~0/" + "9" * 5000, None, id="a-huge-index"),
    ],
)
def test_resolve(pointer, expected):
    assert pointers.resolve(DOCUMENT, pointer) == expected


def test_steps_survive_a_pointer():
    assert pointers.split(pointers.join(["a/b", "~1", 3])) == ["a/b", "~1", "3"]
