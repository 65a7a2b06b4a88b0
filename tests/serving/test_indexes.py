"""An index gives what the scan gives, and reads only as much as it shows."""

import copy
import pickle
import random
import sys
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from urllib.parse import urlencode

import pytest

from envbuild.environments.engine import lists, world
from envbuild.environments.engine.indexes import paging, runs, shelves
from envbuild.environments.engine.messages import Request
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.store import Layer
from envbuild.environments.engine.world import StateWorld
from envbuild.rules.expressions import Object, own
from envbuild.rules.values import Ref
from tests.serving import tickets

FILTERS = {
    "state": ["open", "open", "done", "all", "open,done", "held,new", "null"],
    "urgent": ["true", "0", "True", "true,false"],
    "flag": ["1", "true", "2,3"],
    "title": ["ash1", "Élm2", "a,b"],
    "board": ["1", "a", "2", "a,2"],
    "seen": ["a", "b", "a,b"],
    "q": ["sh", "1", "a_h"],
    "filter": ["size > 2", "parts = 0", "state != done", "size = 1 or size = 4", "echo = 3", "slug ~ 'a-1'"],
}
SORTS = ["title", "size", "hours", "code", "made", "tree", "either", "board", "parts", "slug", "age", "board.name"]


@contextmanager
def scanning():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(StateWorld, "indexes", False)
        yield


def some_list(chance):
    query = {name: chance.choice(FILTERS[name]) for name in chance.sample(list(FILTERS), chance.choice([0, 1, 1, 2]))}
    if words := chance.sample(SORTS, chance.choice([0, 1, 1, 1, 2])):
        query["sort"] = ",".join(chance.choice(["", "-"]) + word for word in words)
    return chance.choice(["/tickets", "/queue", "/boards/1/tickets"] * 4 + ["/count", "/digest"]), query


def some_write(chance, highest, odd):
    sent, target = tickets.ticket(chance, odd), f"/tickets/{chance.randint(3, highest)}"
    part = {name: sent[name] for name in chance.sample(list(sent), 2)}
    writes = [
        (20, "POST", "/tickets", sent | {"once": chance.random() < 0.5}),
        (30, "PATCH", target, part),
        (15, "DELETE", target, None),
        (odd * 60, "PATCH", target, {"forget": chance.choice(list(sent))}),
        (2, "PATCH", f"/boards/{chance.randint(1, 3)}", {"name": chance.choice("abz")}),
        (odd * 5, "DELETE", "/boards/3", None),
        (5, "GET", f"/slugs/a-{chance.randint(1, highest)}", None),
    ]
    return chance.choices(writes, [each[0] for each in writes])[0][1:]


class Twins:
    """Two sandboxes that get the same calls. One of them scans."""

    def __init__(self, indexed, scanned, **switches):
        self.indexed, self.scanned = indexed.sandbox(**switches), scanned.sandbox(**switches)

    def call(self, method, target, sent=None):
        body = {} if sent is None else {"json": sent}
        with scanning():
            expected = self.scanned.call(method, target, **body)
        assert self.indexed.call(method, target, **body) == expected, (method, target, sent)
        assert b"envbuild failed" not in expected.body
        return expected

    def each(self, change):
        change(self.indexed)
        change(self.scanned)


class Keeper:
    """With one, every call runs in a draft."""

    def changing(self, draft):
        pass

    def starting_from(self, base):
        pass


def compare(seed, monkeypatch, steps=130):
    chance, odd, ways = random.Random(seed), [0, 0.02, 0.1][seed % 3], Counter()
    monkeypatch.setattr(world, "FEW", 2)
    monkeypatch.setattr(paging, "FEW", 2)
    monkeypatch.setattr(runs, "_LONGEST_PLAIN", chance.choice([4, 4096]))
    monkeypatch.setattr(runs, "_STROLL", chance.choice([1, 16]))

    def counted(*arguments):
        ways["indexed"] += 1  # A refusal is an answer too.
        if (found := paging.indexed_page(*arguments)) is None:
            ways["indexed"] -= 1
        return found

    monkeypatch.setattr(lists, "indexed_page", counted)
    highest = chance.choice([3, 40, 60])
    first = tickets.environment(highest, chance, odd)
    environments = first, Environment(first.model, first.start)
    pairs = [Twins(*environments), Twins(*environments, guess=seed % 4 == 3)]
    pairs[0].each(lambda sandbox: setattr(sandbox, "keeper", Keeper() if seed % 2 else None))
    asked = [some_list(chance) for _ in range(6)]
    for _ in range(steps):
        twins = chance.choice(pairs)
        if chance.random() < 0.02:
            twins.each(chance.choice([lambda each: each.reset(), lambda each: each.load_state(each.state())]))
        for _ in range(chance.choice([0, 1, 1, 1, 4])):
            answer = twins.call(*some_write(chance, highest, odd))
            highest = max(highest, answer.json().get("id") or 0) if answer.status == 200 else highest
        path, query = chance.choice(asked) if chance.random() < 0.8 else some_list(chance)
        query = {name: chance.choice([value, *FILTERS.get(name, [])[:3]]) for name, value in query.items()}
        query["limit"] = chance.choice([1, 3, 3, 10, "all"])
        answer = twins.call("GET", f"{path}?{urlencode(query | {'offset': chance.choice([0, 1, 4, 11, 25, 38])})}")
        ways["with rows"] += bool(answer.json().get("ids"))
        if cursor := chance.choice([answer.json().get("cursor")] * 4 + ["12", None]):
            twins.call("GET", f"{path}?{urlencode(query | {'after': cursor})}")
    return ways


@pytest.mark.parametrize("seed", range(6))
def test_indexed_answers_are_the_scanned_ones(seed, monkeypatch):
    ways = compare(seed, monkeypatch)
    assert ways["indexed"] > 30
    assert ways["with rows"] > 10


@pytest.mark.parametrize(
    ("target", "changes"),
    [
        pytest.param("/tickets?sort=hours", [{"hours": -1}, {"hours": -1.0}, {"hours": -1}], id="1-and-1.0-are-no-tie"),
        pytest.param("/queue?sort=-parts", [{"forget": "parent"}], id="a-count-becomes-unknown"),
        pytest.param("/queue?sort=age", [{"size": 1}] * 4, id="the-clock-moves"),
        pytest.param("/queue?sort=urgent,-title&limit=all", [{"title": 7}], id="kinds-in-two-ways"),
    ],
)
def test_an_index_tells_what_a_rare_change_does(target, changes, monkeypatch):
    monkeypatch.setattr(paging, "FEW", 2)
    twins = Twins(*(tickets.environment(20, random.Random(1)) for _ in range(2)))
    answers = {twins.call("GET", target).body}
    without_parent = twins.call("GET", "/queue?sort=made&filter=parent is null&offset=2").json()["ids"][0]
    for number, change in enumerate(changes, without_parent):
        twins.call("PATCH", f"/tickets/{number}", change)
        answers.add(twins.call("GET", target).body)
    assert len(answers) > 1


def test_a_count_tells_of_a_record_that_a_draft_changed_in_place(large):
    draft, board = Layer(large.start.layer), Ref("board", 1)
    records = [{"board": board, "state": "open"} for _ in range(20)]
    for number, record in enumerate(records, 9000):
        draft.put(Ref("ticket", number), record)
    seen = StateWorld(large.engine.schema, large.start, draft, {})
    before = seen.get(board, "open")
    records[0]["state"] = "done"
    draft.drop_index("ticket", "state")
    assert seen.get(board, "open") == before - 1


def test_runs_that_add_and_take_away_read_as_one_list():
    chance = random.Random(0)
    for _ in range(60):
        keys = sorted((chance.randrange(chance.choice([3, 50])), number) for number in range(200))
        start, stop = sorted(chance.sample(range(200), 2))
        below = set(chance.sample(keys, chance.randrange(200)))
        gone = below & {*keys[start:stop], *chance.sample(keys, 10)}
        added = set(chance.sample(keys, chance.randrange(200))) - (below - gone)
        parts = [(1, below), (-1, gone), (1, added)]
        held = runs.Ascending(
            [(sign, runs.Run(("ab"[key[1] % 2], *key) for key in part)) for sign, part in parts], ["a", "b"]
        )
        descending, newest_first = chance.random() < 0.5, chance.random() < 0.5
        expected = sorted((below - gone) | added, key=lambda key: key[1], reverse=newest_first)
        expected.sort(key=lambda key: key[0], reverse=descending)
        arranged = runs.Arranged(held, descending, newest_first)
        assert [arranged.place(key) for key in expected] == list(range(len(expected)))
        for at in range(0, 210, 13):
            assert arranged.between(at, at + 9) == expected[at : at + 9]


@pytest.fixture
def reads(monkeypatch):
    """The entities that are read or listed."""
    counted, plain = Counter(), {name: getattr(Layer, name) for name in ("record", "members", "lookup")}

    def counting(name):
        def read(*arguments):
            found = plain[name](*arguments)
            counted["entities"] += len(found) if type(found) is list else 1
            return found

        return read

    for name in plain:
        monkeypatch.setattr(Layer, name, counting(name))
    return counted


@pytest.fixture(scope="module")
def large():
    return tickets.environment(1200, random.Random(1))


def started(large):
    return large.sandbox()


def loaded(large):
    sandbox = tickets.environment(3, random.Random(1)).sandbox()
    sandbox.load_state(large.sandbox().state())
    return sandbox


def created(_):
    chance = random.Random(1)
    sandbox = tickets.environment(3, chance).sandbox()
    for _ in range(1200):
        sandbox.call("POST", "/tickets", json=tickets.ticket(chance))
    return sandbox


@pytest.mark.parametrize("filled", [started, loaded, created])
def test_calls_after_a_write_read_few_entities(filled, large, reads, monkeypatch):
    monkeypatch.setattr(world, "FEW", 5)
    sandbox, chance = filled(large), random.Random(2)

    def calls(state, number):
        yield "POST", "/tickets", tickets.ticket(chance) | {"once": True, "state": "open", "title": f"new{number}"}
        yield "PATCH", f"/tickets/{number}", {"state": "held", "title": "moved"}
        yield "DELETE", f"/tickets/{number + 1}", {}
        yield "GET", f"/queue?state={state}&sort=-title&offset=200", {}
        yield "GET", f"/boards/1/tickets?state={state}&sort=size", {}
        for path in ("/tickets", "/boards/1/tickets"):
            cursor = sandbox.call("GET", f"{path}?state={state}&offset=100").json()["cursor"]
            yield "GET", f"{path}?{urlencode({'state': state, 'after': cursor})}", {}

    for state, number in (("open", 10), ("done", 20)):
        reads.clear()
        for method, target, sent in calls(state, number):
            assert sandbox.call(method, target, **({"json": sent} if sent else {})).status < 300
    assert reads["entities"] < 1000


def test_a_short_episode_uses_the_starting_states_index_and_keeps_none(large, reads):
    for _ in range(2):
        sandbox = large.sandbox()
        reads.clear()
        sandbox.call("PATCH", "/tickets/5", json={"state": "done", "title": "\t"})
        assert sandbox.call("GET", "/queue?state=done&sort=title").json()["ids"][0] == 5
    assert reads["entities"] < 200
    assert sandbox.layer.shelf is None


def test_a_search_is_indexed_when_it_is_repeated_and_many_are_not_all_kept(reads):
    environment = tickets.environment(100, random.Random(1))
    sandbox, counts = environment.sandbox(), []
    for size in range(80):
        for limit in (1, 2, 3):
            reads.clear()
            sandbox.call("GET", f"/queue?filter=hours>{size}&sort=title&limit={limit}")
            counts.append(reads["entities"])
    assert min(counts[::3]) > 100 > max(counts[2::3])
    kept = environment.start.layer.shelf.tiers.values()
    assert 1 < len(kept) < 20
    assert sum(tier.weight for tier in kept) <= shelves.room_for(103)


def test_an_index_that_nobody_asks_for_is_dropped_and_built_again(monkeypatch):
    monkeypatch.setattr(shelves, "_LEAST_ROOM", 10)
    chance = random.Random(1)
    twins = Twins(*(tickets.environment(80, random.Random(1)) for _ in range(2)))
    for writes, is_kept in ((12, False), (3, True), (40, False)):
        for _ in range(writes):
            twins.call("POST", "/tickets", tickets.ticket(chance))
        assert bool((shelf := twins.indexed.layer.shelf) and shelf.tiers) == is_kept
        assert twins.call("GET", "/queue?state=open&sort=-made").json()["ids"]


def test_threads_share_the_starting_state():
    def episode(environment, seed):
        chance, sandbox, answers = random.Random(seed), environment.sandbox(), []
        for sort in ("title", "-size", "code,title") * 4:
            sandbox.call("POST", "/tickets", json=tickets.ticket(chance))
            answers.append(sandbox.call("GET", f"/queue?state=open&sort={sort}&offset={chance.randrange(60)}"))
        return answers

    environment, interval = tickets.environment(150, random.Random(1)), sys.getswitchinterval()
    with scanning():
        expected = [episode(environment, seed) for seed in range(4)]
    sys.setswitchinterval(1e-5)
    try:
        with ThreadPoolExecutor(4) as pool:
            assert list(pool.map(episode, [environment] * 4, range(4))) == expected
    finally:
        sys.setswitchinterval(interval)


@pytest.mark.parametrize(
    "copied", [copy.deepcopy, lambda each: pickle.loads(pickle.dumps(each))], ids=["copy", "pickle"]
)
def test_an_engine_and_a_state_that_have_answered_can_be_copied(copied):
    model = tickets.model()
    model.templates["page"] = "<p>{{title}}</p>"
    model.types["board"].views["name"] = Object((("name", own("name")),))
    used = Environment(model, tickets.environment(150, random.Random(1)).start)

    def answers(engine, start):
        asked = (Request("GET", target) for target in ("/queue?state=open", "/digest?state=open", "/nowhere"))
        return [engine.answer(each, start, Layer(start.layer)) for each in asked]

    expected = answers(used.engine, used.start)
    assert used.start.layer.shelf
    assert answers(*copied((used.engine, used.start))) == expected
