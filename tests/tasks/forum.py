"""A small environment written by hand, with each kind of side effect."""

import yaml

from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.engine.state import load_state
from envbuild.environments.model import Model

MODEL = """
name: forum
origins: [https://forum.example]
clock: 1700000000
types:
  board:
    keys: [id, name]
    fields: {id: {kind: number}, name: {kind: string}, posted: {kind: number}, empty: {kind: boolean}}
  tag:
    keys: [id]
    fields: {id: {kind: number}, name: {kind: string}}
  post:
    keys: [id, slug]
    fields:
      id: {kind: number}
      board: {kind: link, link: board, on_delete: cascade}
      title: {kind: string}
      slug: {kind: string}
      heading: {kind: string, computed: {rule: "# {title}"}}
      text: {kind: string}
      pinned: {kind: boolean}
      tags: {kind: link, link: tag, many: true, on_delete: unlink}
      due: {kind: time}
      likes: {kind: number}
      version: {kind: number}
      edited: {kind: time}
operations:
- route: POST /boards
  name: create_board
  kind: create
  type: board
  inputs: {body.name: {}}
  effects:
  - {do: create, type: board, set: {id: {rule: "{next('board.id')}"}, name: {rule: "{body.name}"}, posted: {rule: 0}}}
  - do: create
    type: post
    set: {id: &id {rule: "{next('post.id')}"}, board: {rule: "{found.subject}"}, title: {rule: Hi}}
  reply: &ok {status: 200, headers: {content-type: application/json}, body: {id: "{id}"}}
- route: DELETE /boards/{id}
  name: delete_board
  kind: delete
  type: board
  find: [{name: this, type: board, by: [{id: "{path.id}"}]}]
  effects: [{do: delete, type: board}]
  reply: {status: 204}
- route: POST /tags
  name: create_tag
  kind: create
  type: tag
  inputs: {body.name: {}}
  effects: [{do: create, type: tag, set: {id: {rule: "{next('tag.id')}"}, name: {rule: "{body.name}"}}}]
  reply: *ok
- route: DELETE /tags/{id}
  name: delete_tag
  kind: delete
  type: tag
  find: [{name: this, type: tag, by: [{id: "{path.id}"}]}]
  effects: [{do: delete, type: tag}]
  reply: {status: 204}
- route: POST /boards/{id}/posts
  name: create_post
  kind: create
  type: post
  find: [{name: board, type: board, by: [{id: "{path.id}"}]}]
  inputs: {body.title: {}, body.text: {}}
  guards: [{name: no title, when: "{not body.title}", reply: {status: 422, body: {error: title is required}}}]
  effects:
  - do: create
    type: post
    set:
      id: *id
      board: {rule: "{found.board}"}
      title: {rule: "{body.title}"}
      slug: {rule: "{text(title, 'lower')}"}
      text: {rule: "{body.text or null}"}
      version: {rule: 1}
  - {do: update, type: board, target: "{board}", set: {posted: {rule: "{plus(old.posted, 1)}"}, empty: {rule: false}}}
  reply: *ok
- route: PATCH /posts/{id}
  name: update_post
  kind: update
  type: post
  find: &post [{name: this, type: post, by: [{id: "{path.id}"}]}]
  inputs: {body.title: {}, body.slug: {}, body.text: {}, body.pinned: {}, body.tags: {}, body.due: {}}
  effects:
  - do: update
    type: post
    set:
      title: {rule: "{body.title if has(body.title) else old.title}"}
      slug: {rule: "{body.slug if has(body.slug) else (text(title, 'lower') if has(body.title) else old.slug)}"}
      text: {rule: "{body.text if has(body.text) else old.text}"}
      pinned: {rule: "{body.pinned if has(body.pinned) else old.pinned}"}
      tags: {rule: "{find('tag', 'id', body.tags) if has(body.tags) else old.tags}"}
      due: {rule: "{body.due if has(body.due) else old.due}"}
      version: {rule: "{plus(old.version, 1)}"}
      edited: {rule: "{now('%Y-%m-%dT%H:%M:%SZ')}"}
  reply: *ok
- route: POST /posts/{id}/like
  name: like_post
  kind: update
  type: post
  find: *post
  effects: [{do: update, type: post, set: {likes: {rule: "{plus(old.likes, 1)}"}}}]
  reply: *ok
- route: DELETE /posts/{id}
  name: delete_post
  kind: delete
  type: post
  find: *post
  effects: [{do: delete, type: post}]
  reply: {status: 204}
"""


def forum(folder):
    """Boards News (1) and Help (2); tags red (1) and blue (2); in News, posts One (1), tagged red, and Two (2)."""
    model = Model.model_validate(yaml.safe_load(MODEL))
    post = {"board": 1, "text": None, "pinned": False, "due": None, "likes": 0, "version": 1}
    rows = {
        "board": [{"name": "News", "posted": 2, "empty": False}, {"name": "Help", "posted": 0, "empty": True}],
        "tag": [{"name": "red"}, {"name": "blue"}],
        "post": [
            post | {"title": "One", "slug": "one", "tags": [1]},
            post | {"title": "Two", "slug": "two", "tags": []},
        ],
    }
    state = {
        "envbuild": 1,
        "entities": {
            name: [{"id": n, "fields": {"id": n, **fields}} for n, fields in enumerate(held, 1)]
            for name, held in rows.items()
        },
        "complete": {name: [[]] for name in rows},
        "counters": {f"{name}.id": 3 for name in rows},
    }
    return Environment(model, load_state(state, model), path=folder)
