# Written by `envbuild learn`, which replaces it. Corrections go in overrides.yaml.
envbuild: 1
name: tracker
origins: ['https://app.example.test']
captures:
- {name: tracker.har, entries: 47, used: 47}
clock: 1772442174.0
types:
  badge:
    keys: [id]
    fields:
      id: {kind: number}
      name: {kind: string}
    views:
      embedded: {id: "{id}", name: "{name}"}
  people:
    keys: [id]
    fields:
      id: {kind: number}
      login: {kind: string}
    views:
      embedded: {id: "{id}", login: "{login}"}
  project:
    keys: [id]
    fields:
      id: {kind: number}
      name: {kind: string}
      ticketCount:
        kind: number
        computed:
          rule: "{count('ticket', 'project')}"
          support: 5
          evidence: [tracker.har#2, tracker.har#19, tracker.har#9, tracker.har#21]
    views:
      item: {id: "{id}", name: "{name}", ticketCount: "{ticketCount}"}
      embedded: {id: "{id}", name: "{name}"}
  ticket:
    keys: [id, number]
    fields:
      id: {kind: number}
      number: {kind: number}
      subject: {kind: string}
      project: {kind: link, link: project, on_delete: cascade}
      assignee: {kind: link, link: people}
      labels: {kind: link, link: badge, many: true, on_delete: unlink}
    views:
      item:
        id: "{id}"
        number: "{number}"
        subject: "{subject}"
        project: "{view(project, 'embedded')}"
        assignee: "{view(assignee, 'embedded')}"
        labels: "{view(labels, 'embedded')}"
operations:
- route: GET /labels
  name: list_badge
  kind: list
  type: badge
  calls: 2
  evidence: [tracker.har#1, tracker.har#36]
  listing:
    parameters:
      query.utm_source: {role: ignored}
    order: [name, '#']
    ties: ['#', -#, ~#]
    collations: [bytes, lower, folded]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(page.rows, 'embedded')}"
    evidence: [tracker.har#1, tracker.har#36]
- route: "DELETE /labels/{label}"
  name: delete_badge
  kind: delete
  type: badge
  calls: 1
  evidence: [tracker.har#35]
  find:
  - {name: this, type: badge, by: [{id: "{path.label}"}], form: '[0-9]+'}
  inputs:
    query.utm_source: {}
  effects:
  - {do: delete, type: badge}
  reply: {status: 204, evidence: [tracker.har#35]}
  reply_first: true
  example:
    path: {label: '1'}
- route: "PATCH /labels/{label}"
  name: update_badge
  kind: update
  type: badge
  calls: 1
  evidence: [tracker.har#22]
  find:
  - {name: this, type: badge, by: [{id: "{path.label}"}], form: '[0-9]+'}
  inputs:
    body.name: {kinds: [string]}
    query.utm_source: {}
  guards:
  - name: name is taken
    when: "{body.name and holder('badge', 'name', body.name)}"
    withheld: whether two of label may have one name is not known
  effects:
  - do: update
    type: badge
    set:
      name:
        rule: "{body.name if has(body.name) else old.name}"
        support: 1
        example: body.name='drawing', old.name='design' -> 'drawing'
        evidence: [tracker.har#22]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(this, 'embedded')}"
    evidence: [tracker.har#22]
  example:
    path: {label: '3'}
    body: {name: drawing}
    encoding: json
- route: GET /people
  name: list_people
  kind: list
  type: people
  calls: 1
  evidence: [tracker.har#0]
  listing:
    parameters:
      query.utm_source: {role: ignored}
    order: ['#']
    ties: ['#', -#, ~#]
    collations: [bytes, lower, folded]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(page.rows, 'embedded')}"
    evidence: [tracker.har#0]
- route: GET /projects
  name: list_project
  kind: list
  type: project
  calls: 3
  evidence: [tracker.har#2, tracker.har#19, tracker.har#41]
  listing:
    parameters:
      query.utm_source: {role: ignored}
    order: ['#']
    ties: ['#', -#, ~#]
    collations: [bytes, lower, folded]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(page.rows, 'item')}"
    evidence: [tracker.har#2, tracker.har#19]
- route: POST /projects
  name: create_project
  kind: create
  type: project
  calls: 2
  evidence: [tracker.har#9, tracker.har#10]
  inputs:
    body.name: {kinds: [string], required: true}
    query.utm_source: {}
  guards:
  - name: body.name is required
    when: "{not has(body.name)}"
    reply:
      status: 422
      headers: {content-type: application/json}
      body:
        errors: {name: [is required]}
      evidence: [tracker.har#44]
  - name: name is taken
    when: "{body.name and holder('project', 'name', body.name)}"
    reply:
      status: 409
      headers: {content-type: application/json}
      body: {error: "A project named '{body.name}' already exists"}
      evidence: [tracker.har#45]
  effects:
  - do: create
    type: project
    set:
      name: {rule: "{body.name}", support: 2, evidence: [tracker.har#9, tracker.har#10]}
      id: {rule: "{next('project.id')}", support: 5, evidence: [tracker.har#9, tracker.har#10]}
  reply:
    status: 201
    headers: {content-type: application/json, location: "/projects/{id}"}
    body: "{view(this, 'item')}"
    evidence: [tracker.har#9, tracker.har#10]
  example:
    body: {name: Slipway}
    encoding: json
- route: "DELETE /projects/{project}"
  name: delete_project
  kind: delete
  type: project
  calls: 1
  evidence: [tracker.har#38]
  find:
  - name: this
    type: project
    by:
    - {id: "{path.project}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: "Project {path.project} does not exist"}
      evidence: [tracker.har#39, tracker.har#42]
  inputs:
    query.utm_source: {}
  effects:
  - {do: delete, type: project}
  reply: {status: 204, evidence: [tracker.har#38]}
  reply_first: true
  example:
    path: {project: '4'}
- route: "GET /projects/{project}"
  name: get_project
  kind: read
  type: project
  calls: 2
  evidence: [tracker.har#17, tracker.har#34]
  find:
  - name: this
    type: project
    by:
    - {id: "{path.project}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: "Project {path.project} does not exist"}
      evidence: [tracker.har#39, tracker.har#42]
  inputs:
    query.utm_source: {}
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [tracker.har#17, tracker.har#34]
  example:
    path: {project: '4'}
- route: "PATCH /projects/{project}"
  name: update_project
  kind: update
  type: project
  calls: 1
  evidence: [tracker.har#20]
  find:
  - name: this
    type: project
    by:
    - {id: "{path.project}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: "Project {path.project} does not exist"}
      evidence: [tracker.har#39, tracker.har#42]
  inputs:
    body.name: {kinds: [string]}
    query.utm_source: {}
  guards:
  - name: name is taken
    when: "{body.name and holder('project', 'name', body.name)}"
    withheld: whether two of project may have one name is not known
  effects:
  - do: update
    type: project
    set:
      name:
        rule: "{body.name if has(body.name) else old.name}"
        support: 1
        example: body.name='New Slipway', old.name='Slipway' -> 'New Slipway'
        evidence: [tracker.har#20]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [tracker.har#20]
  example:
    path: {project: '4'}
    body: {name: New Slipway}
    encoding: json
- route: "GET /projects/{project}/tickets"
  name: list_ticket_project
  kind: list
  type: ticket
  calls: 3
  evidence: [tracker.har#4, tracker.har#5, tracker.har#18]
  find:
  - name: project
    type: project
    by:
    - {id: "{path.project}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: "Project {path.project} does not exist"}
      evidence: [tracker.har#39, tracker.har#42]
  listing:
    within: {project: "{found.project}"}
    parameters:
      query.utm_source: {role: ignored}
    order: ['#']
    ties: ['#', -#, ~#]
    collations: [bytes, lower, folded]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(page.rows, 'item')}"
    evidence: [tracker.har#4, tracker.har#5]
  example:
    path: {project: '1'}
- route: "POST /projects/{project}/tickets"
  name: create_ticket
  kind: create
  type: ticket
  calls: 4
  evidence: [tracker.har#11, tracker.har#12, tracker.har#13]
  find:
  - name: project
    type: project
    by:
    - {id: "{path.project}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: "Project {path.project} does not exist"}
      evidence: [tracker.har#39, tracker.har#42]
  inputs:
    body.subject: {kinds: [string], required: true}
    body.labelIds: {kinds: [array]}
    body.assignee: {kinds: ['null', string]}
    query.utm_source: {}
  guards:
  - name: body.assignee names nothing
    when: "{missing('people', 'login', body.assignee)}"
    reply:
      status: 404
      headers: {content-type: application/json}
      body: {error: "Unknown user {body.assignee}"}
      evidence: [tracker.har#46]
  - name: subject is taken
    when: "{body.subject and holder('ticket', 'subject', body.subject, 'project', found.project)}"
    withheld: whether two of ticket may have one subject is not known
  effects:
  - do: create
    type: ticket
    set:
      project:
        rule: "{found.project}"
        support: 4
        evidence: [tracker.har#11, tracker.har#12, tracker.har#13, tracker.har#14]
      subject: {rule: "{text(body.subject, 'trim')}", rivals: ["{body.subject}"], corrected: true}
      labels:
        rule: "{agreed(find('badge', 'id', body.labelIds), sort(find('badge', 'id', body.labelIds)), sort(find('badge', 'id', body.labelIds), 'name')) if has(body.labelIds) else []}"
        support: 4
        example: body.labelIds=[2, 3] -> 2 of label
        evidence: [tracker.har#11, tracker.har#12, tracker.har#13, tracker.har#14]
      assignee:
        rule: "{find('people', 'login', body.assignee) if has(body.assignee) else null}"
        support: 4
        example: body.assignee='bruno' -> a people
        evidence: [tracker.har#11, tracker.har#12, tracker.har#13, tracker.har#14]
      id:
        rule: "{next('ticket.id')}"
        support: 9
        evidence: [tracker.har#11, tracker.har#12, tracker.har#13, tracker.har#14]
      number:
        rule: "{next_within('number', 'project')}"
        support: 9
        evidence: [tracker.har#11, tracker.har#12, tracker.har#13, tracker.har#14]
  reply:
    status: 201
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [tracker.har#11, tracker.har#12]
  example:
    path: {project: '4'}
    body: {subject: Grease the rails, labelIds: [2, 3], assignee: bruno}
    encoding: json
- route: "DELETE /projects/{project}/tickets/{ticket}"
  name: delete_ticket
  kind: delete
  type: ticket
  calls: 1
  evidence: [tracker.har#32]
  find:
  - name: project
    type: project
    by:
    - {id: "{path.project}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: "Project {path.project} does not exist"}
      evidence: [tracker.har#39, tracker.har#42]
  - name: this
    type: ticket
    by:
    - {number: "{path.ticket}", project: "{found.project}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: "No ticket #{path.ticket}"}
      evidence: [tracker.har#33, tracker.har#43]
  inputs:
    query.utm_source: {}
  effects:
  - {do: delete, type: ticket}
  reply: {status: 204, evidence: [tracker.har#32]}
  reply_first: true
  example:
    path: {project: '4', ticket: '2'}
- route: "GET /projects/{project}/tickets/{ticket}"
  name: get_ticket
  kind: read
  type: ticket
  calls: 8
  evidence: [tracker.har#15, tracker.har#16, tracker.har#21]
  find:
  - name: project
    type: project
    by:
    - {id: "{path.project}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: "Project {path.project} does not exist"}
      evidence: [tracker.har#39, tracker.har#42]
  - name: this
    type: ticket
    by:
    - {number: "{path.ticket}", project: "{found.project}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: "No ticket #{path.ticket}"}
      evidence: [tracker.har#33, tracker.har#43]
  inputs:
    query.utm_source: {}
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [tracker.har#15, tracker.har#16]
  example:
    path: {project: '4', ticket: '2'}
- route: "DELETE /projects/{project}/tickets/{ticket}/labels/{label}"
  name: trash_ticket
  kind: update
  type: ticket
  calls: 2
  evidence: [tracker.har#28, tracker.har#30]
  find:
  - name: project
    type: project
    by:
    - {id: "{path.project}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: "Project {path.project} does not exist"}
      evidence: [tracker.har#39, tracker.har#42]
  - name: this
    type: ticket
    by:
    - {number: "{path.ticket}", project: "{found.project}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: "No ticket #{path.ticket}"}
      evidence: [tracker.har#33, tracker.har#43]
  inputs:
    query.utm_source: {}
  effects:
  - do: update
    type: ticket
    set:
      labels:
        rule: "{without(old.labels, find('badge', 'id', path.label))}"
        support: 2
        example: old.labels=2 of label, path.label='2' -> 1 of label
        evidence: [tracker.har#28, tracker.har#30]
  reply: {status: 204, evidence: [tracker.har#28, tracker.har#30]}
  example:
    path: {project: '4', ticket: '1', label: '2'}
- route: "PUT /projects/{project}/tickets/{ticket}/labels/{label}"
  name: update_ticket
  kind: update
  type: ticket
  calls: 2
  evidence: [tracker.har#24, tracker.har#26]
  find:
  - name: project
    type: project
    by:
    - {id: "{path.project}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: "Project {path.project} does not exist"}
      evidence: [tracker.har#39, tracker.har#42]
  - name: this
    type: ticket
    by:
    - {number: "{path.ticket}", project: "{found.project}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: "No ticket #{path.ticket}"}
      evidence: [tracker.har#33, tracker.har#43]
  inputs:
    query.utm_source: {}
  effects:
  - do: update
    type: ticket
    set:
      labels:
        rule: "{append(old.labels, find('badge', 'id', path.label))}"
        support: 2
        example: old.labels=[], path.label='1' -> 1 of label
        evidence: [tracker.har#24, tracker.har#26]
  reply: {status: 204, evidence: [tracker.har#24, tracker.har#26]}
  example:
    path: {project: '4', ticket: '2', label: '1'}
- route: GET /tickets
  name: list_ticket
  kind: list
  type: ticket
  calls: 3
  evidence: [tracker.har#3, tracker.har#37, tracker.har#40]
  listing:
    parameters:
      query.utm_source: {role: ignored}
    order: ['#']
    ties: ['#', -#, ~#]
    collations: [bytes, lower, folded]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(page.rows, 'item')}"
    evidence: [tracker.har#3, tracker.har#37]
- route: GET /about
  name: get_about
  kind: other
  withheld: its answers show no entity, so only the recorded calls are answered
  calls: 1
  evidence: [tracker.har#6]
- route: GET /version
  name: get_version
  kind: other
  withheld: its answers show no entity, so only the recorded calls are answered
  calls: 1
  evidence: [tracker.har#8]
