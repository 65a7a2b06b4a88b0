# Written by `envbuild learn`, which replaces it. Corrections go in overrides.yaml.
envbuild: 1
name: tracker
origins: ['https://app.example.test']
captures:
- {name: 1.har, entries: 17, used: 17}
- {name: 2.har, entries: 22, used: 22}
clock: 1772442149.0
types:
  label:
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
          evidence: [1.har#2, 1.har#16, 1.har#6, 2.har#1]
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
      labels: {kind: link, link: label, many: true, on_delete: unlink}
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
  name: list_label
  kind: list
  type: label
  calls: 2
  evidence: [1.har#1, 2.har#16]
  listing: {order: ['#'], ties: ['#', -#, ~#]}
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(page.rows, 'embedded')}"
    evidence: [1.har#1, 2.har#16]
- route: "DELETE /labels/{label}"
  name: delete_label
  kind: delete
  type: label
  calls: 1
  evidence: [2.har#15]
  find:
  - {name: this, type: label, by: [{id: "{path.label}"}], form: '[0-9]+'}
  effects:
  - {do: delete, type: label}
  reply: {status: 204, evidence: [2.har#15]}
  reply_first: true
  example:
    path: {label: '1'}
- route: "PATCH /labels/{label}"
  name: update_label
  kind: update
  type: label
  calls: 1
  evidence: [2.har#2]
  find:
  - {name: this, type: label, by: [{id: "{path.label}"}], form: '[0-9]+'}
  inputs:
    body.name: {kinds: [string], within: [1, 700]}
  guards:
  - name: name is taken
    when: "{body.name and holder('label', 'name', body.name)}"
    withheld: no recorded call shows whether the application answers that name is taken
    suspected: true
  effects:
  - do: update
    type: label
    set:
      name:
        rule: "{body.name if has(body.name) else old.name}"
        support: 1
        example: body.name='drawing', old.name='design' -> 'drawing'
        evidence: [2.har#2]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(this, 'embedded')}"
    evidence: [2.har#2]
  example:
    path: {label: '3'}
    body: {name: drawing}
    encoding: json
- route: GET /people
  name: list_people
  kind: list
  type: people
  calls: 1
  evidence: [1.har#0]
  listing: {order: ['#'], ties: ['#', -#, ~#]}
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(page.rows, 'embedded')}"
    evidence: [1.har#0]
- route: GET /projects
  name: list_project
  kind: list
  type: project
  calls: 3
  evidence: [1.har#2, 1.har#16, 2.har#21]
  listing: {order: ['#'], ties: ['#', -#, ~#]}
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(page.rows, 'item')}"
    evidence: [1.har#2, 1.har#16]
- route: POST /projects
  name: create_project
  kind: create
  type: project
  calls: 2
  evidence: [1.har#6, 1.har#7]
  inputs:
    body.name: {kinds: [string], required: true, within: [1, 1100]}
  guards:
  - name: name is taken
    when: "{body.name and holder('project', 'name', body.name)}"
    withheld: no recorded call shows whether the application answers that name is taken
    suspected: true
  effects:
  - do: create
    type: project
    set:
      name: {rule: "{body.name}", support: 2, evidence: [1.har#6, 1.har#7]}
      id: {rule: "{next('project.id')}", support: 5, evidence: [1.har#6, 1.har#7]}
  reply:
    status: 201
    headers: {content-type: application/json, location: "/projects/{id}"}
    body: "{view(this, 'item')}"
    evidence: [1.har#6, 1.har#7]
  example:
    body: {name: Slipway}
    encoding: json
- route: "DELETE /projects/{project}"
  name: delete_project
  kind: delete
  type: project
  calls: 1
  evidence: [2.har#18]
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
      evidence: [2.har#19]
  effects:
  - {do: delete, type: project}
  reply: {status: 204, evidence: [2.har#18]}
  reply_first: true
  example:
    path: {project: '4'}
- route: "GET /projects/{project}"
  name: get_project
  kind: read
  type: project
  calls: 2
  evidence: [1.har#14, 2.har#14]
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
      evidence: [2.har#19]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [1.har#14, 2.har#14]
  example:
    path: {project: '4'}
- route: "PATCH /projects/{project}"
  name: update_project
  kind: update
  type: project
  calls: 1
  evidence: [2.har#0]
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
      evidence: [2.har#19]
  inputs:
    body.name: {kinds: [string], within: [1, 1100]}
  guards:
  - name: name is taken
    when: "{body.name and holder('project', 'name', body.name)}"
    withheld: no recorded call shows whether the application answers that name is taken
    suspected: true
  effects:
  - do: update
    type: project
    set:
      name:
        rule: "{body.name if has(body.name) else old.name}"
        support: 1
        example: body.name='New Slipway', old.name='Slipway' -> 'New Slipway'
        evidence: [2.har#0]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [2.har#0]
  example:
    path: {project: '4'}
    body: {name: New Slipway}
    encoding: json
- route: "GET /projects/{project}/tickets"
  name: list_ticket_project
  kind: list
  type: ticket
  calls: 3
  evidence: [1.har#4, 1.har#5, 1.har#15]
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
      evidence: [2.har#19]
  listing:
    within: {project: "{found.project}"}
    order: ['#']
    ties: ['#', -#, ~#]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(page.rows, 'item')}"
    evidence: [1.har#4, 1.har#5]
  example:
    path: {project: '1'}
- route: "POST /projects/{project}/tickets"
  name: create_ticket
  kind: create
  type: ticket
  calls: 4
  evidence: [1.har#8, 1.har#9, 1.har#10]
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
      evidence: [2.har#19]
  inputs:
    body.subject: {kinds: [string], required: true, within: [1, 1600]}
    body.labelIds: {kinds: [array]}
    body.assignee: {kinds: ['null', string]}
  guards:
  - name: subject is taken
    when: "{body.subject and holder('ticket', 'subject', body.subject, 'project', found.project)}"
    withheld: no recorded call shows whether the application answers that subject is taken
    suspected: true
  effects:
  - do: create
    type: ticket
    set:
      project: {rule: "{found.project}", support: 4, evidence: [1.har#8, 1.har#9, 1.har#10, 1.har#11]}
      subject: {rule: "{body.subject}", support: 4, evidence: [1.har#8, 1.har#9, 1.har#10, 1.har#11]}
      labels:
        rule: "{agreed(find('label', 'id', body.labelIds), sort(find('label', 'id', body.labelIds)), sort(find('label', 'id', body.labelIds), 'name')) if has(body.labelIds) else []}"
        support: 4
        example: body.labelIds=[2, 3] -> 2 of label
        evidence: [1.har#8, 1.har#9, 1.har#10, 1.har#11]
      assignee:
        rule: "{find('people', 'login', body.assignee) if has(body.assignee) else null}"
        support: 4
        example: body.assignee='bruno' -> a people
        evidence: [1.har#8, 1.har#9, 1.har#10, 1.har#11]
      id: {rule: "{next('ticket.id')}", support: 9, evidence: [1.har#8, 1.har#9, 1.har#10, 1.har#11]}
      number:
        rule: "{next_within('number', 'project')}"
        support: 9
        evidence: [1.har#8, 1.har#9, 1.har#10, 1.har#11]
  reply:
    status: 201
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [1.har#8, 1.har#9]
  example:
    path: {project: '4'}
    body: {subject: Grease the rails, labelIds: [2, 3], assignee: bruno}
    encoding: json
- route: "DELETE /projects/{project}/tickets/{ticket}"
  name: delete_ticket
  kind: delete
  type: ticket
  calls: 1
  evidence: [2.har#12]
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
      evidence: [2.har#19]
  - name: this
    type: ticket
    by:
    - {number: "{path.ticket}", project: "{found.project}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: "No ticket #{path.ticket}"}
      evidence: [2.har#13]
  effects:
  - {do: delete, type: ticket}
  reply: {status: 204, evidence: [2.har#12]}
  reply_first: true
  example:
    path: {project: '4', ticket: '2'}
- route: "GET /projects/{project}/tickets/{ticket}"
  name: get_ticket
  kind: read
  type: ticket
  calls: 8
  evidence: [1.har#12, 1.har#13, 2.har#1]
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
      evidence: [2.har#19]
  - name: this
    type: ticket
    by:
    - {number: "{path.ticket}", project: "{found.project}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: "No ticket #{path.ticket}"}
      evidence: [2.har#13]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [1.har#12, 1.har#13]
  example:
    path: {project: '4', ticket: '2'}
- route: "DELETE /projects/{project}/tickets/{ticket}/labels/{label}"
  name: trash_ticket
  kind: update
  type: ticket
  calls: 2
  evidence: [2.har#8, 2.har#10]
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
      evidence: [2.har#19]
  - name: this
    type: ticket
    by:
    - {number: "{path.ticket}", project: "{found.project}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: "No ticket #{path.ticket}"}
      evidence: [2.har#13]
  effects:
  - do: update
    type: ticket
    set:
      labels:
        rule: "{without(old.labels, find('label', 'id', path.label))}"
        support: 2
        example: old.labels=2 of label, path.label='2' -> 1 of label
        evidence: [2.har#8, 2.har#10]
  reply: {status: 204, evidence: [2.har#8, 2.har#10]}
  example:
    path: {project: '4', ticket: '1', label: '2'}
- route: "PUT /projects/{project}/tickets/{ticket}/labels/{label}"
  name: update_ticket
  kind: update
  type: ticket
  calls: 2
  evidence: [2.har#4, 2.har#6]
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
      evidence: [2.har#19]
  - name: this
    type: ticket
    by:
    - {number: "{path.ticket}", project: "{found.project}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: "No ticket #{path.ticket}"}
      evidence: [2.har#13]
  effects:
  - do: update
    type: ticket
    set:
      labels:
        rule: "{append(old.labels, find('label', 'id', path.label))}"
        support: 2
        example: old.labels=[], path.label='1' -> 1 of label
        evidence: [2.har#4, 2.har#6]
  reply: {status: 204, evidence: [2.har#4, 2.har#6]}
  example:
    path: {project: '4', ticket: '2', label: '1'}
- route: GET /tickets
  name: list_ticket
  kind: list
  type: ticket
  calls: 3
  evidence: [1.har#3, 2.har#17, 2.har#20]
  listing: {order: ['#'], ties: ['#', -#, ~#]}
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(page.rows, 'item')}"
    evidence: [1.har#3, 2.har#17]
