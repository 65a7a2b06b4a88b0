"""What a page of a list costs after a write, among 1,000 entities and among 100,000.

usage: python benchmarks/serving_lists.py [--large N]

The times are medians of the processor time of the one call, in process. The two sizes take turns. Each answer is
checked against SQLite, which gets the same writes.
"""

import argparse
import os
import random
import sqlite3
import statistics
import subprocess
import time
from collections.abc import Callable
from urllib.parse import urlencode

import yaml

from envbuild import Answer, Environment, Request, Sandbox
from envbuild.environments.engine.state import load_state
from envbuild.environments.model import Model

SMALL, ROUNDS, PAGE, SANDBOXES = 1000, 9, 20, 10_000
STATES = [f"state{number}" for number in range(ROUNDS)]
MODEL = Model.model_validate(
    yaml.safe_load("""
name: tickets
types:
  board:
    keys: [id]
    fields:
      id: {kind: number}
      open: {computed: {rule: "{count('ticket', 'board', 'state', 'open')}"}}
      points: {computed: {rule: "{total('ticket', 'board', 'points')}"}}
  ticket:
    keys: [id]
    fields: {id: {kind: number}, title: {}, state: {}, points: {}, board: {link: board}}
    views: {item: {id: "{id}", title: "{title}", state: "{state}", points: "{points}"}}
operations:
- route: GET /tickets
  name: list_tickets
  kind: list
  type: ticket
  listing: &listing
    order: ["#"]
    ties: ["#"]
    parameters:
      query.state: {role: filter, rule: "{matches(state, value)}"}
      query.sort: {role: sort, values: {title: [title], points: [points]}}
      query.limit: {role: size}
      query.offset: {role: offset}
      query.after: {role: cursor, rule: "{text(id)}"}
  reply: &page
    status: 200
    headers: {link: '<{with_query(page.url, "offset", page.end)}>; rel="next"'}
    body: {rows: "{view(page.rows, 'item')}", total: "{page.total}", cursor: "{page.cursor}"}
- route: GET /boards/{id}/tickets
  name: list_board_tickets
  kind: list
  type: ticket
  find: [{name: board, type: board, by: [{id: "{path.id}"}]}]
  listing: {<<: *listing, within: {board: "{found.board}"}}
  reply: *page
- route: GET /boards/{id}
  name: get_board
  kind: read
  type: board
  find: [{name: this, type: board, by: [{id: "{path.id}"}]}]
  reply: {status: 200, body: {open: "{open}", points: "{points}"}}
- route: POST /tickets
  name: create_ticket
  kind: create
  type: ticket
  inputs: {body.title: {}, body.state: {}, body.points: {}, body.board: {}}
  guards: [{name: taken, when: "{holder('ticket', 'title', body.title)}", reply: {status: 409}}]
  effects:
  - do: create
    type: ticket
    set:
      id: {rule: "{next('ticket.id')}"}
      title: {rule: "{body.title}"}
      state: {rule: "{body.state}"}
      points: {rule: "{body.points}"}
      board: {rule: "{find('board', 'id', body.board)}"}
  reply: {status: 204}
- route: PATCH /tickets/{id}
  name: update_ticket
  kind: update
  type: ticket
  find: &ticket [{name: this, type: ticket, by: [{id: "{path.id}"}]}]
  inputs: {body.title: {}, body.state: {}}
  effects: [{do: update, type: ticket, set: {title: {rule: "{body.title}"}, state: {rule: "{body.state}"}}}]
  reply: {status: 204}
- route: DELETE /tickets/{id}
  name: delete_ticket
  kind: delete
  type: ticket
  find: *ticket
  effects: [{do: delete, type: ticket}]
  reply: {status: 204}
""")
)


def ticket(chance: random.Random) -> dict:
    """Half of them are open, and nine in ten are on one board."""
    state = chance.choice(["open", chance.choice(STATES)])
    title, board = f"errand {chance.getrandbits(64):016x}", 1 + (chance.random() < 0.1)
    return {"title": title, "state": state, "points": chance.randrange(100), "board": board}


def state_of(tickets: list[dict]) -> dict:
    entities = {
        "board": [{"id": number, "fields": {"id": number}} for number in (1, 2)],
        "ticket": [{"id": number, "fields": {"id": number, **each}} for number, each in enumerate(tickets, 1)],
    }
    counters = {"ticket.id": len(tickets) + 1}
    return {"entities": entities, "complete": {"board": [[]], "ticket": [[]]}, "counters": counters}


def started(tickets: list[dict]) -> Sandbox:
    return Environment(MODEL, load_state(state_of(tickets), MODEL, trusted=True)).sandbox()


def created(tickets: list[dict]) -> Sandbox:
    sandbox = started([])
    for each in tickets:
        assert sandbox.call("POST", "/tickets", json=each).status == 204
    return sandbox


def loaded(tickets: list[dict]) -> Sandbox:
    sandbox = started([])
    sandbox.load_state(state_of(tickets))
    return sandbox


class Trial:
    """A sandbox, and a database that says what it should answer. Each workload gives the seconds of its one call."""

    def __init__(self, fill: Callable[[list[dict]], Sandbox], size: int) -> None:
        self.chance = random.Random(size)
        tickets = [ticket(self.chance) for _ in range(size)]
        self.sandbox, self.size, self.made = fill(tickets), size, size
        self.targets = self.chance.sample(range(1, size + 1), 200)
        self.database = sqlite3.connect(":memory:")
        self.database.row_factory = sqlite3.Row
        self.database.execute("create table t (id integer primary key, title, state, points, board)")
        self.database.executemany("insert into t values (null, :title, :state, :points, :board)", tickets)
        for order in ("title", "points"):
            self.database.execute(f"create index by_{order} on t (state, {order}, id, board)")

    def write(self, turn: int) -> None:
        """A create, an update of a filtered and a sorted field, or a delete."""
        sent, target = ticket(self.chance), self.targets.pop()
        self.made += turn % 3 == 0
        method, path, body, statement = [
            ("POST", "", sent, f"insert into t values ({self.made}, :title, :state, :points, :board)"),
            ("PATCH", f"/{target}", {"title": sent["title"], "state": sent["state"]},
             f"update t set title = :title, state = :state where id = {target}"),
            ("DELETE", f"/{target}", {}, f"delete from t where id = {target}"),
        ][turn % 3]  # fmt: skip
        assert self.sandbox.call(method, f"/tickets{path}", **({"json": body} if body else {})).status == 204
        self.database.execute(statement, sent)

    def timed(self, request: Request) -> tuple[float, Answer]:
        began = time.process_time()
        answer = self.sandbox.handle(request)
        return time.process_time() - began, answer

    def page(self, sort: str, at: float = 0, state: str = "open", child: bool = False, cursor: bool = False) -> float:
        where = f"from t where state = '{state}'{' and board = 1' * child}"
        total = self.database.execute(f"select count(*) {where}").fetchone()[0]
        offset, order = int(total * at), f"{sort.strip('-')}{' desc' * sort.startswith('-')}, id"
        rows = (
            f"select id, title, state, points {where} order by {order} limit {PAGE + cursor} offset {offset - cursor}"
        )
        expected = list(map(dict, self.database.execute(rows)))
        query = {"state": state, "sort": sort, "limit": PAGE}
        query |= {"after": expected.pop(0)["id"]} if cursor else {"offset": offset}
        seconds, answer = self.timed(Request.build("GET", f"{'/boards/1' * child}/tickets?{urlencode(query)}"))
        assert answer.json() == {"rows": expected, "total": total, "cursor": str(expected[-1]["id"])}, answer
        assert f"offset={offset + len(expected)}" in dict(answer.headers)["link"]
        return seconds

    def board(self) -> float:
        sums = "select sum(state = 'open') as open, sum(points) as points from t where board = 1"
        seconds, answer = self.timed(Request.build("GET", "/boards/1"))
        assert answer.json() == dict(self.database.execute(sums).fetchone()), answer
        return seconds

    def duplicate(self) -> float:
        title = self.database.execute("select title from t order by id desc limit 1").fetchone()[0]
        seconds, answer = self.timed(Request.build("POST", "/tickets", json=ticket(self.chance) | {"title": title}))
        assert answer.status == 409
        return seconds


WORKLOADS: dict[str, Callable[[Trial, int], float]] = {
    "first page": lambda trial, _: trial.page("title"),
    "late page, descending": lambda trial, _: trial.page("-title", 0.9),
    "page after a cursor": lambda trial, _: trial.page("title", 0.5, cursor=True),
    "a filter value not asked for before": lambda trial, turn: trial.page("title", state=STATES[turn]),
    "one parent's, descending, many ties": lambda trial, _: trial.page("-points", 0.5, child=True),
    "a parent's count and sum": lambda trial, _: trial.board(),
    "a refused duplicate": lambda trial, _: trial.duplicate(),
}


def episodes(environment: Environment) -> None:
    chance, page = random.Random(0), f"/tickets?state=open&sort=title&limit={PAGE}"
    total = environment.sandbox().call("GET", page).json()["total"]

    def episode() -> tuple[Sandbox, float]:
        sandbox = environment.sandbox()
        sandbox.call("POST", "/tickets", json=ticket(chance) | {"state": "open"})
        began = time.process_time()
        answer = sandbox.call("GET", page)
        seconds = time.process_time() - began
        assert answer.json()["total"] == total + 1
        return sandbox, seconds

    before = megabytes()
    sandboxes, firsts = zip(*(episode() for _ in range(SANDBOXES)), strict=True)
    added, began = megabytes() - before, time.process_time()
    for sandbox in sandboxes:
        sandbox.reset()
    print(f"{'  a reset':40}{'':10}{(time.process_time() - began) / SANDBOXES * 1e3:10.3f}")
    print(f"{'  the first page of a new sandbox':40}{'':10}{statistics.median(firsts) * 1e3:10.3f}")
    print(f"  {SANDBOXES:,} sandboxes that each write and list add {added} MB to the process")


def megabytes() -> int:
    return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(os.getpid())])) // 1000


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--large", type=int, default=100_000)
    sizes, worst = (SMALL, parser.parse_args().large), 0.0
    for origin, fill in {"in the starting state": started, "made by creates": created, "loaded": loaded}.items():
        trials = [Trial(fill, size) for size in sizes]
        print(f"{f'ms, entities {origin}':40}{sizes[0]:10,}{sizes[1]:10,}{'ratio':>8}")
        firsts = [trial.page("title") for trial in trials]
        print(f"{'  once: the call that builds an index':40}{firsts[0] * 1e3:10.1f}{firsts[1] * 1e3:10.1f}")
        for name, workload in WORKLOADS.items():
            seconds = [[trial.write(turn) or workload(trial, turn) for trial in trials] for turn in range(ROUNDS)]
            small, large = map(statistics.median, zip(*seconds, strict=True))
            worst = max(worst, large / small)
            print(f"  {name:38}{small * 1e3:10.3f}{large * 1e3:10.3f}{large / small:8.2f}")
        if fill is started:
            episodes(trials[1].sandbox.environment)
    print(f"the highest ratio is {worst:.2f}")


if __name__ == "__main__":
    main()
