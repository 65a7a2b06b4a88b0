# Written by `envbuild learn`, which replaces it. Corrections go in overrides.yaml.
envbuild: 1
name: library
origins: ['https://app.example.test']
captures:
- {name: library.har, entries: 15, used: 15}
clock: 1772442049.0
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
  calls: 13
  evidence: [library.har#0, library.har#1, library.har#2]
  inputs:
    query.fields: {}
  listing:
    parameters:
      query.ordering: {role: sort, evidence: [library.har#6, library.har#7]}
      query.genre: {role: filter, rule: "{matches(genre, value)}", evidence: [library.har#1, library.har#2]}
      query.state:
        role: filter
        rule: "{matches(state, value)}"
        default: shelved
        values: {all: null}
        only: [shelved, withdrawn, all]
        evidence: [library.har#3]
      query.search: {role: filter, rule: "{contains(title, value)}", evidence: [library.har#4, library.har#5]}
      query.min_pages:
        role: filter
        rule: "{measure(pages) >= measure(value)}"
        evidence: [library.har#8, library.har#9]
    order: [-added, -#]
    ties: ['#', -#, ~#]
    collations: [bytes, lower, folded]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: {count: "{page.total}", results: "{pick(view(page.rows, 'row'), query.fields)}"}
    evidence: [library.har#0, library.har#1]
- route: POST /v1/books
  name: create_book
  kind: create
  type: book
  calls: 2
  evidence: [library.har#12, library.har#13]
  inputs:
    body.state: {kinds: [string], assumed: true}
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
      title: {rule: "{body.title}", support: 2, evidence: [library.har#12, library.har#13]}
      genre: {rule: "{body.genre}", support: 2, evidence: [library.har#12, library.har#13]}
      pages: {rule: "{body.pages}", support: 2, evidence: [library.har#12, library.har#13]}
      id: {rule: "{next('book.id')}", support: 14, evidence: [library.har#12, library.har#13]}
      added: {rule: "{now('%Y-%m-%dT%H:%M:%SZ')}", support: 2, evidence: [library.har#12, library.har#13]}
      state:
        rule: "{body.state if has(body.state) else 'shelved'}"
        support: 12
        evidence: [library.har#12, library.har#13]
  reply:
    status: 201
    headers: {content-type: application/json}
    body: "{view(this, 'row')}"
    evidence: [library.har#12, library.har#13]
  example:
    body: {title: Fern Hollow, genre: novel, pages: 233}
    encoding: json
