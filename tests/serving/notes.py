"""A small environment written by hand, so that tests of serving do not depend on what the learner infers."""

import yaml

from envbuild.environments.engine.recordings import Recording
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.state import load_state
from envbuild.environments.model import Model

ORIGIN = "https://notes.example"
MODEL = """
name: notes
origins: [https://notes.example]
clock: 1700000000
types:
  folder:
    keys: [id]
    fields: {id: {kind: number}, name: {kind: string}}
  note:
    keys: [id]
    fields:
      id: {kind: number}
      title: {kind: string}
      done: {kind: boolean}
      score: {kind: number}
      folder: {kind: link, link: folder}
      url: {kind: string, computed: {rule: "https://notes.example/notes/{id}"}}
    views:
      item: {id: "{id}", title: "{title}", done: "{done}", url: "{url}", folder: "{folder.id}"}
operations:
- route: GET /notes
  name: list_notes
  kind: list
  type: note
  listing:
    order: ["#"]
    ties: ["#"]
    parameters:
      query.done: {role: filter, rule: "{matches(done, value)}"}
      query.limit: {role: size}
  reply: {status: 200, headers: &json {content-type: application/json}, body: "{view(page.rows, 'item')}"}
- route: POST /notes
  name: create_note
  kind: create
  type: note
  inputs: {body.title: {kinds: [string], required: true}, body.done: {kinds: [boolean]}}
  guards:
  - name: title required
    when: "{not body.title}"
    reply: {status: 422, headers: *json, body: {error: title is required}}
  effects:
  - do: create
    type: note
    set:
      id: {rule: "{next('note.id')}"}
      title: {rule: "{body.title}"}
      done: {rule: "{body.done or false}"}
      folder: {rule: "{find('folder', 'id', 1)}"}
  reply:
    status: 201
    headers: {content-type: application/json, location: "{url}"}
    body: "{view(this, 'item')}"
  example: {path: /notes, body: {title: Milk}, encoding: json}
- route: GET /notes/{id}
  name: get_note
  kind: read
  type: note
  find: &note
  - {name: this, type: note, by: [{id: "{path.id}"}], missing: {status: 404, headers: *json, body: {error: not found}}}
  reply: {status: 200, headers: *json, body: "{view(this, 'item')}"}
- route: GET /notes/{id}/score
  name: get_note_score
  kind: read
  type: note
  find: *note
  reply: {status: 200, headers: *json, body: {id: "{id}", score: "{score}"}}
- route: PATCH /notes/{id}
  name: update_note
  kind: update
  type: note
  find: *note
  inputs: {body.title: {kinds: [string]}, body.done: {kinds: [boolean]}}
  effects:
  - do: update
    type: note
    set:
      title: {rule: "{body.title if has(body.title) else title}"}
      done: {rule: "{body.done if has(body.done) else done}"}
  reply: {status: 200, headers: *json, body: "{view(this, 'item')}"}
- route: DELETE /notes/{id}
  name: delete_note
  kind: delete
  type: note
  find: *note
  effects: [{do: delete, type: note}]
  reply: {status: 204}
- route: POST /session
  name: sign_in
  kind: sign-in
  open: true
  inputs: {body.user: {kinds: [string]}}
  reply:
    status: 302
    headers:
      location: https://notes.example/notes
      set-cookie: sid=stand-in; Domain=.notes.example; Path=/; Secure; SameSite=None; HttpOnly
      strict-transport-security: max-age=31536000
      access-control-allow-origin: https://app.notes.example
  example: {path: /session, body: {user: ada}, encoding: form}
- route: POST /notes/{id}/share
  name: share_note
  kind: other
  withheld: its effect was never seen
access:
  credentials: {stand-in: null}
  denied: {status: 401, headers: *json, body: {error: sign in}}
"""
TASK = """
instruction: Note the two things that the list says to buy.
setup:
- {method: POST, path: /notes, json: {title: The list}}
expect:
  created:
  - {type: note, fields: {title: Saffron}}
  - {type: note, fields: {title: Quince}}
"""


def notes(count=2, recordings: list[Recording] | None = None):
    model = Model.model_validate(yaml.safe_load(MODEL))
    held = [
        {"id": 1 + n, "fields": {"id": n, "title": f"Note {n}", "done": False, "score": n, "folder": 1}}
        for n in range(1, count + 1)
    ]
    state = {
        "entities": {"folder": [{"id": 1, "fields": {"id": 1, "name": "Inbox"}}], "note": held},
        "complete": {"note": [[]], "folder": [[]]},
        "counters": {"note.id": count + 1},
    }
    return Environment(model, load_state(state, model), recordings or [])
