"""An environment written by hand whose lists filter and sort in every way that an index has to know of."""

import random

import yaml

from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.state import load_state
from envbuild.environments.model import Model

STORED = ("title", "state", "urgent", "size", "hours", "code")
MODEL = """
name: tickets
clock: 1700000000
types:
  board:
    keys: [id]
    fields:
      id: {kind: number}
      name: {kind: string}
      all: {computed: {rule: "{count('ticket', 'board')}"}}
      open: {computed: {rule: "{count('ticket', 'board', 'state', 'open')}"}}
      ones: {computed: {rule: "{count('ticket', 'board', 'size', 1)}"}}
      hours: {computed: {rule: "{total('ticket', 'board', 'hours')}"}}
    views:
      item: {id: "{id}", all: "{all}", open: "{open}", ones: "{ones}", hours: "{hours}"}
  ticket:
    keys: [id]
    fields:
      id: {kind: number}
      title: {}
      state: {}
      urgent: {}
      size: {}
      hours: {}
      code: {}
      board: {link: board}
      parent: {link: ticket, on_delete: unlink}
      seen_on: {link: board, many: true, on_delete: unlink}
      parts: {computed: {rule: "{count('ticket', 'parent')}"}}
      slug: {computed: {rule: "{board.name}-{id}"}}
      age: {computed: {rule: "{now('epoch_s') if urgent else 1700000002}"}}
      echo: {computed: {rule: "{query.limit if urgent else ''}"}}
operations:
- route: GET /tickets
  name: list_tickets
  kind: list
  type: ticket
  listing: &listing
    order: ["-#"]
    size: 5
    parameters: &parameters
      query.state: {role: filter, rule: "{matches(state, value)}", values: {all: null}}
      query.urgent: {role: filter, rule: "{matches(urgent, value)}"}
      query.flag: {role: filter, rule: "{agreed(matches(urgent, value), matches(size, value))}"}
      query.title: {role: filter, rule: "{title == value}"}
      query.board: {role: filter, rule: "{matches(board, value)}"}
      query.seen: {role: filter, rule: "{agreed(matches(seen_on.name, value), matches_all(seen_on.name, value))}"}
      query.q: {role: filter, rule: "{contains(title, value)}"}
      query.filter: {role: query}
      query.sort: {role: sort, values: {made: ["#"], tree: ["parent>title"], either: [size, hours]}}
      query.limit: {role: size, values: {all: null}}
      query.offset: {role: offset}
      query.after: {role: cursor, rule: "{base64('at ' + plus(value, -1) + ' of ' + page.size)}"}
  reply: &page
    status: 200
    body: {ids: "{get(page.rows, 'id')}", total: "{page.total}", more: "{page.more}", cursor: "{page.cursor}"}
- route: GET /boards/{board}/tickets
  name: list_board_tickets
  kind: list
  type: ticket
  find: [{name: board, type: board, by: [{id: "{path.board}"}]}]
  listing:
    <<: *listing
    within: {board: "{found.board}"}
    ties: ["~#"]
    collations: [lower]
    parameters: {<<: *parameters, query.after: {role: cursor, rule: "{text(id)}"}}
  reply: *page
- route: GET /queue
  name: list_queue
  kind: list
  type: ticket
  listing:
    <<: *listing
    ties: ["#"]
    collations: [bytes]
    parameters: {<<: *parameters, query.after: {role: cursor, rule: "{text(size)}-{text(code)}", ahead: true}}
  reply: *page
- route: GET /count
  name: count_tickets
  kind: list
  type: ticket
  listing: *listing
  reply: {status: 200, body: {total: "{page.total}"}}
- route: GET /digest
  name: digest
  kind: list
  type: ticket
  listing: *listing
  reply: {status: 200, body: {states: "{tally(page.matching.state)}"}}
- route: GET /slugs/{slug}
  name: get_ticket
  kind: read
  type: ticket
  find: [{name: this, type: ticket, by: [{slug: "{path.slug}"}], missing: {status: 404}}]
  reply: {status: 200, body: {id: "{id}"}}
- route: POST /tickets
  name: create_ticket
  kind: create
  type: ticket
  inputs: &inputs
    {body.title: {}, body.state: {}, body.urgent: {}, body.size: {}, body.hours: {}, body.code: {}, body.board: {},
     body.parent: {}, body.seen_on: {}, body.forget: {}, body.once: {}}
  guards:
  - name: taken
    when: "{body.once and holder('ticket', 'state', body.state, 'title', body.title, 'size', body.size)}"
    reply: {status: 409, body: {id: "{value.id}"}}
  effects:
  - {do: create, type: ticket, set: {id: {rule: "{next('ticket.id')}"}}}
  - &update {do: update, type: ticket, set: {}}
  reply: &written {status: 200, body: {id: "{id}", board: "{view(board, 'item')}"}}
- route: PATCH /tickets/{id}
  name: update_ticket
  kind: update
  type: ticket
  find: &ticket [{name: this, type: ticket, by: [{id: "{path.id}"}], missing: {status: 404}}]
  inputs: *inputs
  effects: [*update]
  reply: *written
- route: DELETE /tickets/{id}
  name: delete_ticket
  kind: delete
  type: ticket
  find: *ticket
  effects: [{do: delete, type: ticket}]
  reply: {status: 204}
- route: PATCH /boards/{id}
  name: rename_board
  kind: update
  type: board
  find: &board [{name: this, type: board, by: [{id: "{path.id}"}]}]
  inputs: {body.name: {}}
  effects: [{do: update, type: board, set: {name: {rule: "{body.name}"}}}]
  reply: {status: 200, body: "{view(this, 'item')}"}
- route: DELETE /boards/{id}
  name: delete_board
  kind: delete
  type: board
  find: *board
  effects: [{do: delete, type: board}]
  reply: {status: 204}
"""


def model() -> Model:
    data = yaml.safe_load(MODEL)
    sent = {name: f"body.{name}" for name in STORED} | {
        name: f"find('{linked}', 'id', body.{name})"
        for name, linked in (("board", "board"), ("parent", "ticket"), ("seen_on", "board"))
    }
    update = next(each for each in data["operations"] if each["name"] == "update_ticket")["effects"][0]
    for name, rule in sent.items():
        update["set"][name] = {
            "rule": f"{{unknown if body.forget == '{name}' else ({rule} if has(body.{name}) else {name})}}"
        }
    return Model.model_validate(data)


def ticket(chance: random.Random, odd: float = 0) -> dict:
    """`odd` is how often a value is of another kind than the others."""

    def pick(usual, unusual):
        return chance.choice(unusual if chance.random() < odd else usual)

    return {
        "title": pick([f"{word}{chance.randrange(40)}" for word in ("ash", "Ash", "elm", "Élm")], ["", None, "a,b", 7]),
        "state": pick(["open", "open", "open", "done", "held"], [None, "open,done", ["open", "done"]]),
        "urgent": pick([True, False], [None, "true", 1]),
        "size": pick(range(1, 7), [None, 1.0, True, 2.5, [1]]),
        "hours": pick([chance.randrange(4000) / 4, chance.randrange(1000)], [None, 0.1, "x"]),
        "code": pick([str(chance.randrange(300))], ["x1", "1.50", "-3"]),
        "board": chance.choice([1, 1, 1, 1, 2, 3]),
        "parent": chance.choice([None, None, 1, 2]),
        "seen_on": chance.sample([1, 2, 3], chance.randrange(3)),
    }


def environment(tickets: int, chance: random.Random, odd: float = 0) -> Environment:
    rules = model()
    entities = {
        "board": [{"id": at, "fields": {"id": at, "name": name}} for at, name in enumerate("abc", 1)],
        "ticket": [{"id": at, "fields": {"id": at} | ticket(chance, odd)} for at in range(1, tickets + 1)],
    }
    state = {"entities": entities, "complete": {"board": [[]], "ticket": [[]]}, "counters": {"ticket.id": tickets + 1}}
    return Environment(rules, load_state(state, rules, trusted=True))
