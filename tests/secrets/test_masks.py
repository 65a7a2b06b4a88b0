import pytest

from envbuild.warnings import capture_warnings
from tests.secrets.traffic import call, capture, redacted


@pytest.mark.parametrize(
    ("value", "expected"),
    [
        pytest.param("Ines.Roth@mail.test", "person1@masked.example", id="e-mail"),
        pytest.param("+49 (30) 901820", "+99 (90) 000001", id="phone"),
        pytest.param("Inès Roth-Vidal", "Maskeda Maskedb-Maskedc", id="name"),
        pytest.param("Анна Ли", "Maskeda Maskedb", id="no-ascii"),
        pytest.param("1987-03-09", "1800-01-02", id="date"),
        pytest.param("203.0.113.9", "240.0.0.1", id="ip-address"),
        pytest.param("7c9e6679-7425-40de-944b-e07fc1f90ae7", "ffffffff-0000-4000-8000-000000000001", id="uuid"),
        pytest.param(10115, 99901, id="number"),
        pytest.param(52.5201, 999001.5, id="fraction"),
        pytest.param('Ines "Nessa"\nRoth', 'Maskeda "Maskedb"\nMaskedc', id="needs-escapes"),
        pytest.param("Li", "Maskeda", id="short"),
        pytest.param(None, None, id="null"),
        pytest.param("", "", id="empty"),
    ],
)
def test_a_value_keeps_its_form_and_is_masked_once(value, expected):
    [result] = redacted(call(answer={"detail": value}), mask=["detail"])
    assert result.response_body.data == {"detail": expected}
    assert redacted(result, mask=["detail"])[0] is result


def test_a_value_is_masked_in_the_strings_composed_from_it():
    user = {
        "email": "ines@mail.test",
        "name": "Ines Roth",
        "url": "/people/ines-roth",
        "to": "Ines Roth <ines@mail.test>",
    }
    read, search = redacted(
        call(answer=user),
        call("/people/ines%40mail.test?q=Ines+Roth", sent="who=Ines+Roth", answer="<b>INES ROTH</b>"),
        mask=["email", "name"],
    )
    assert read.response_body.data == {
        "email": "person1@masked.example",
        "name": "Maskeda Maskedb",
        "url": "/people/maskeda-maskedb",
        "to": "Maskeda Maskedb <person1@masked.example>",
    }
    assert (search.path, search.query) == ("/people/person1%40masked.example", (("q", "Maskeda Maskedb"),))
    assert search.request_body.raw == b"who=Maskeda+Maskedb"
    assert search.response_body.data == "<b>MASKEDA MASKEDB</b>"


@pytest.mark.parametrize("field", ["owner.fullName", "/owner/full_name", "/*/owner/full_name"])
def test_a_path_narrows_the_field(field):
    [result] = redacted(call(answer=[{"full_name": "shop/site", "owner": {"full_name": "Ines"}}]), mask=[field])
    assert result.response_body.data == [{"full_name": "shop/site", "owner": {"full_name": "Maskeda"}}]


def test_field_names_longer_words_and_other_numbers_are_left():
    answer = {"login": "admin", "admin": True, "bio": "administers", "age": 42, "id": 42}
    [result] = redacted(call("/users?age=42&page=42", answer=answer), mask=["login", "age"])
    assert result.response_body.data == answer | {"login": "maskeda", "age": 9991}
    assert result.query == (("age", "9991"), ("page", "42"))


PEOPLE = [{"email": "ines@mail.test", "mobile": "030 901820", "note": "ring +44 20 7946 0958", "ssh": "git@h.test:a/b"}]


def test_the_warning_names_fields_and_no_value():
    [warning] = capture_warnings([capture(call(answer=PEOPLE), call(answer={"by": {"bo@mail.test": "bo@mail.test"}}))])
    assert warning.code == "personal-data"
    assert warning.message == "e-mail addresses in `email`, `*`; phone numbers in `mobile`, `note`"
    assert warning.pointers == ("/*/email", "/*/mobile", "/*/note", "/by/*")


def test_masked_fields_are_not_warned_about():
    mask = ["email", "mobile", "note"]
    assert capture_warnings([capture(call(answer=PEOPLE))], mask=mask) == []
    assert capture_warnings([capture(*redacted(call(answer=PEOPLE), mask=mask))]) == []


def test_what_only_resembles_personal_data_is_quiet():
    answer = {
        "icon": "logo@2x.png",
        "db": "postgresql://shop:pw@db.shop.test/x",
        "package": "react@18.2.0",
        "at": "2026-01-05T10:00:00+01:00",
        "created": 1798194191,
        "phone_id": "12345678",
        "change": "+1234567.5",
    }
    assert capture_warnings([capture(call(answer=answer))]) == []
