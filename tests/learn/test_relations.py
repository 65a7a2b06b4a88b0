"""Nested routes, references, embedded copies, counters, links and cascades, and the application's own errors."""

import pytest

from tests.support.tracker import BUILD, CHANGE, FAIL, LOOK, Tracker, ticket
from tests.support.twins import cases, learned


@pytest.fixture(scope="module")
def tracker():
    return learned(Tracker(), [*LOOK, *BUILD, *CHANGE, *FAIL])


@cases(
    "calls",
    {
        "a nested list holds its parent's children": ["GET /projects/3/tickets", "GET /projects/3/tickets/1"],
        "numbers count within the parent": [
            (f"POST /projects/{key}/tickets", ticket(subject))
            for key, subject in [(3, "Tar"), (2, "Oars"), (3, "Nets")]
        ],
        "a new parent starts empty and at one": [
            ("POST /projects", {"name": "Quay"}),
            "GET /projects/4/tickets",
            ("POST /projects/4/tickets", ticket("Mend nets")),
        ],
        "a reference by name": [("POST /projects/2/tickets", ticket("Mend nets", "chidi"))],
        "references by id": [("POST /projects/2/tickets", ticket("Mend nets", None, [1, 3]))],
        "an embedded parent follows a rename": [("PATCH /projects/2", {"name": "Barge"}), "GET /projects/2/tickets"],
        "an embedded label follows a rename": [("PATCH /labels/2", {"name": "upkeep"}), "GET /tickets"],
        "a counter rises": [("POST /projects/3/tickets", ticket("Mend nets")), "GET /projects/3", "GET /projects"],
        "a counter falls": ["DELETE /projects/2/tickets/1", "GET /projects/2"],
        "a link is made": ["PUT /projects/3/tickets/1/labels/3", "GET /projects/3/tickets/1"],
        "a link is undone": ["DELETE /projects/2/tickets/2/labels/3", "GET /projects/2/tickets/2", "GET /labels"],
        "a deleted label leaves its tickets": ["DELETE /labels/2", "GET /tickets"],
        "a deleted parent takes its children": ["DELETE /projects/2", "GET /tickets", "GET /projects/2"],
    },
)
def test_relations(tracker, calls):
    tracker.twins().agree(*calls)


@cases(
    "calls",
    {
        "not found, with the id": ["GET /projects/909"],
        "not found under this parent": ["GET /projects/3/tickets/2"],
        "not found on another route of the type": ["DELETE /projects/909"],
        "a missing field": [("POST /projects", {}), "GET /projects"],
        "a duplicate, with the name": [("POST /projects", {"name": "Boatyard"}), "GET /projects"],
        "a duplicate of something new": [("POST /projects", {"name": "Quay"})] * 2,
        "a name that a delete set free": ["DELETE /projects/2", ("POST /projects", {"name": "Ferry"})],
        "an unknown reference": [("POST /projects/2/tickets", ticket("Mend nets", "zed")), "GET /projects/2"],
    },
)
def test_errors_are_the_applications_own(tracker, calls):
    tracker.twins().agree(*calls)


@cases(
    "calls",
    {
        "not found": ["GET /projects/909"],
        "a missing field": [("POST /projects", {})],
        "a duplicate": [("POST /projects", {"name": "Boatyard"})],
        "an unknown reference": [("POST /projects/2/tickets", ticket("Mend nets", "zed"))],
        "a cascade": ["DELETE /projects/2", "GET /tickets"],
    },
)
def test_what_was_never_shown_is_not_guessed(calls):
    childless = [("POST /projects", {"name": "Shed"}), "DELETE /projects/6", "GET /projects"]
    twins = learned(Tracker(), [*LOOK, *BUILD, *childless]).twins()
    twins.never_wrong("GET /projects/2", ("POST /projects", {"name": "Quay"}), *calls, answered=2)
