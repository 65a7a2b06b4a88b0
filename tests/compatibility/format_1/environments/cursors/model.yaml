# Written by `envbuild learn`, which replaces it. Corrections go in overrides.yaml.
envbuild: 1
name: cursors
origins: ['https://app.example.test']
captures:
- {name: cursors.har, entries: 8, used: 8}
clock: 1772442027.0
types:
  book:
    keys: [id]
    fields:
      id: {kind: number}
      title: {kind: string}
      genre: {kind: string}
      pages: {kind: number}
      added: {kind: time}
      state: {kind: string}
    views:
      row:
        id: "{id}"
        title: "{title}"
        genre: "{genre}"
        pages: "{pages}"
        added: "{added}"
        state: "{state}"
operations:
- route: GET /v1/books
  name: list_book
  kind: list
  type: book
  calls: 6
  evidence: [cursors.har#0, cursors.har#1, cursors.har#2]
  listing:
    parameters:
      query.cursor:
        role: cursor
        rule: "{base64('{\"offset\": ' + value + '}')}"
        evidence: [cursors.har#1, cursors.har#2]
      query.limit: {role: size, evidence: [cursors.har#3, cursors.har#4]}
    order: [-added, -#]
    ties: ['#', -#, ~#]
    collations: [bytes, lower, folded]
    size: 4
  reply:
    status: 200
    headers: {content-type: application/json}
    body:
      items: "{view(page.rows, 'row')}"
      next_cursor: "{page.cursor if page.more else null}"
      has_more: "{page.more}"
    evidence: [cursors.har#0, cursors.har#1]
- route: POST /v1/books
  name: create_book
  kind: create
  type: book
  calls: 2
  evidence: [cursors.har#5, cursors.har#6]
  inputs:
    body.title: {kinds: [string], required: true}
    body.genre: {kinds: [string], required: true}
    body.pages: {kinds: [number], required: true}
  guards:
  - name: title is taken
    when: "{body.title and holder('book', 'title', body.title)}"
    withheld: whether two of book may have one title is not known
  effects:
  - do: create
    type: book
    set:
      title: {rule: "{body.title}", support: 2, evidence: [cursors.har#5, cursors.har#6]}
      genre: {rule: "{body.genre}", support: 2, evidence: [cursors.har#5, cursors.har#6]}
      pages: {rule: "{body.pages}", support: 2, evidence: [cursors.har#5, cursors.har#6]}
      id: {rule: "{next('book.id')}", support: 12, evidence: [cursors.har#5, cursors.har#6]}
      added: {rule: "{now('%Y-%m-%dT%H:%M:%SZ')}", support: 2, evidence: [cursors.har#5, cursors.har#6]}
      state: {rule: shelved, support: 12, evidence: [cursors.har#5, cursors.har#6]}
  reply:
    status: 201
    headers: {content-type: application/json}
    body: "{view(this, 'row')}"
    evidence: [cursors.har#5, cursors.har#6]
  example:
    body: {title: Fern Hollow, genre: novel, pages: 233}
    encoding: json
