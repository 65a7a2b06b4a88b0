# Written by `envbuild learn`, which replaces it. Corrections go in overrides.yaml.
envbuild: 1
name: chores
origins: ['https://app.example.test']
captures:
- {name: chores.har, entries: 50, used: 50}
clock: 1772442159.0
types:
  export:
    keys: [id]
    fields:
      id: {kind: string}
      format: {kind: string}
      state: {kind: string}
    views:
      item: {id: "{id}", format: "{format}", state: "{state}"}
  setting:
    keys: [key]
    fields:
      key: {kind: string}
      value: {kind: string}
    views:
      written: {key: "{key}", value: "{this.value}"}
  task:
    keys: [id]
    fields:
      id: {kind: number}
      note: {kind: string}
      priority: {kind: number}
      summary: {kind: string}
      status: {kind: string}
      trashed: {kind: boolean}
    views:
      item:
        id: "{id}"
        note: "{note}"
        priority: "{priority}"
        summary: "{summary}"
        status: "{status}"
        trashed: "{trashed}"
operations:
- route: POST /exports
  name: create_export
  kind: create
  type: export
  calls: 2
  evidence: [chores.har#42, chores.har#46]
  inputs:
    body.format: {kinds: [string], required: true}
  effects:
  - do: create
    type: export
    set:
      format: {rule: "{body.format}", support: 2, evidence: [chores.har#42, chores.har#46]}
      id: {rule: "{token('uuid4')}", support: 2, evidence: [chores.har#42, chores.har#46]}
      state: {rule: queued, support: 2, evidence: [chores.har#42, chores.har#46]}
  reply:
    status: 202
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [chores.har#42, chores.har#46]
  example:
    body: {format: csv}
    encoding: json
- route: "GET /exports/{export}"
  name: get_export
  kind: read
  type: export
  calls: 6
  evidence: [chores.har#43, chores.har#44, chores.har#45]
  find:
  - name: this
    type: export
    by:
    - {id: "{path.export}"}
    form: "[0-9a-fA-F]{8}(?:-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
  effects:
  - do: update
    type: export
    set:
      state:
        rule: "{'finished' if old.state == 'running' else 'running' if old.state == 'queued' else old.state}"
        support: 4
        evidence: [chores.har#43, chores.har#44, chores.har#47, chores.har#48]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [chores.har#43, chores.har#44]
  example:
    path: {export: cb504cd4-3040-4a1e-afb2-8483be793c8d}
- route: GET /settings
  name: list_setting
  kind: list
  type: setting
  calls: 2
  evidence: [chores.har#36, chores.har#41]
  listing: {order: [key], ties: ['#', -#, ~#], collations: [bytes, lower, folded]}
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(page.rows, 'written')}"
    evidence: [chores.har#36, chores.har#41]
- route: "PUT /settings/{setting}"
  name: update_setting
  kind: update
  type: setting
  calls: 2
  evidence: [chores.har#37, chores.har#40]
  find:
  - {name: this, type: setting, by: [{key: "{path.setting}"}], optional: true}
  inputs:
    body.value: {kinds: [string]}
  effects:
  - do: update
    type: setting
    set:
      value:
        rule: "{body.value if has(body.value) else unknown}"
        support: 2
        example: body.value='light', old.value='dark' -> 'light'
        evidence: [chores.har#37, chores.har#40]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(this, 'written')}"
    evidence: [chores.har#37, chores.har#40]
  example:
    path: {setting: theme}
    body: {value: light}
    encoding: json
- route: "PUT /settings/{setting}"
  name: create_setting
  kind: create
  type: setting
  calls: 2
  evidence: [chores.har#38, chores.har#39]
  inputs:
    body.value: {kinds: [string], required: true}
  effects:
  - do: create
    type: setting
    set:
      value: {rule: "{body.value}", support: 2, evidence: [chores.har#38, chores.har#39]}
      key: {rule: "{path.setting}", support: 2, evidence: [chores.har#38, chores.har#39]}
  reply:
    status: 201
    headers: {content-type: application/json}
    body: "{view(this, 'written')}"
    evidence: [chores.har#38, chores.har#39]
  example:
    path: {setting: font}
    body: {value: serif}
    encoding: json
- route: GET /tasks
  name: list_task
  kind: list
  type: task
  calls: 11
  evidence: [chores.har#0, chores.har#1, chores.har#14]
  listing:
    parameters:
      query.trashed:
        role: filter
        rule: "{matches(trashed, value)}"
        default: false
        only: ['false', 'true']
        evidence: [chores.har#1, chores.har#15]
    order: ['#']
    ties: ['#', -#, ~#]
    collations: [bytes, lower, folded]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(page.rows, 'item')}"
    evidence: [chores.har#0, chores.har#1]
- route: POST /tasks
  name: create_task
  kind: create
  type: task
  calls: 2
  evidence: [chores.har#2, chores.har#3]
  inputs:
    body.summary: {kinds: [string], required: true}
    body.note: {kinds: [string]}
    body.priority: {kinds: [number]}
  effects:
  - do: create
    type: task
    set:
      summary: {rule: "{body.summary}", support: 2, evidence: [chores.har#2, chores.har#3]}
      note:
        rule: "{body.note if has(body.note) else ''}"
        support: 2
        example: body.note='second class' -> 'second class'
        evidence: [chores.har#2, chores.har#3]
      priority:
        rule: "{body.priority if has(body.priority) else 3}"
        support: 2
        example: body.priority=1 -> 1
        evidence: [chores.har#2, chores.har#3]
      id: {rule: "{next('task.id')}", support: 12, evidence: [chores.har#2, chores.har#3]}
      status: {rule: open, support: 12, evidence: [chores.har#2, chores.har#3]}
      trashed: {rule: false, support: 12, evidence: [chores.har#2, chores.har#3]}
  reply:
    status: 201
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [chores.har#2, chores.har#3]
  example:
    body: {summary: Buy stamps, note: second class, priority: 1}
    encoding: json
- route: POST /tasks/batch
  name: create_task_batch
  kind: create
  type: task
  calls: 2
  evidence: [chores.har#25, chores.har#26]
  inputs:
    body.tasks: {kinds: [array], required: true}
  effects:
  - do: create
    type: task
    each: "{body.tasks}"
    set:
      id: {rule: "{next('task.id')}", support: 12, evidence: [chores.har#25, chores.har#26]}
      note:
        rule: ''
        support: 5
        example: body.note=absent -> ''
        evidence: [chores.har#25, chores.har#26]
      priority:
        rule: 3
        support: 5
        example: body.priority=absent -> 3
        evidence: [chores.har#25, chores.har#26]
      summary: {rule: "{value.summary}", support: 5, evidence: [chores.har#25, chores.har#26]}
      status: {rule: open, support: 12, evidence: [chores.har#25, chores.har#26]}
      trashed: {rule: false, support: 12, evidence: [chores.har#25, chores.har#26]}
  reply:
    status: 201
    headers: {content-type: application/json}
    body: {created: "{view(found.made, 'item')}"}
    evidence: [chores.har#25, chores.har#26]
  example:
    body: {tasks: [{summary: Sort socks}, {summary: Water ferns}]}
    encoding: json
- route: POST /tasks/prioritise
  name: prioritise_task
  kind: update
  type: task
  calls: 2
  evidence: [chores.har#28, chores.har#29]
  inputs:
    body.ids: {kinds: [array], required: true}
    body.priority: {kinds: [number]}
  effects:
  - do: update
    type: task
    target: "{find('task', 'id', body.ids)}"
    set:
      priority:
        rule: "{body.priority if has(body.priority) else old.priority}"
        support: 3
        example: body.priority=1, old.priority=3 -> 1
        evidence: [chores.har#28, chores.har#29]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(found.made, 'item')}"
    evidence: [chores.har#28, chores.har#29]
  example:
    body: {ids: [48, 49], priority: 1}
    encoding: json
- route: POST /tasks/purge
  name: delete_task
  kind: delete
  type: task
  calls: 2
  evidence: [chores.har#31, chores.har#33]
  inputs:
    body.ids: {kinds: [array], required: true}
  effects:
  - {do: delete, type: task, target: "{find('task', 'id', body.ids)}"}
  reply:
    status: 200
    headers: {content-type: application/json}
    body: {deleted: "{length(body.ids)}"}
    evidence: [chores.har#31, chores.har#33]
  reply_first: true
  example:
    body: {ids: [48, 50]}
    encoding: json
- route: "DELETE /tasks/{task}"
  name: trash_task
  kind: update
  type: task
  calls: 2
  evidence: [chores.har#10, chores.har#12]
  find:
  - name: this
    type: task
    by:
    - {id: "{path.task}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {message: Not Found}
      evidence: [chores.har#5]
  effects:
  - do: update
    type: task
    set:
      trashed: {rule: true, support: 2, evidence: [chores.har#10, chores.har#12]}
  reply: {status: 204, evidence: [chores.har#10, chores.har#12]}
  example:
    path: {task: '47'}
- route: "GET /tasks/{task}"
  name: get_task
  kind: read
  type: task
  calls: 4
  evidence: [chores.har#4, chores.har#11, chores.har#13]
  find:
  - name: this
    type: task
    by:
    - {id: "{path.task}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {message: Not Found}
      evidence: [chores.har#5]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [chores.har#4, chores.har#11]
  example:
    path: {task: '46'}
- route: "PATCH /tasks/{task}"
  name: update_task_2
  kind: update
  type: task
  calls: 2
  evidence: [chores.har#8, chores.har#9]
  find:
  - name: this
    type: task
    by:
    - {id: "{path.task}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {message: Not Found}
      evidence: [chores.har#5]
  inputs:
    body.summary: {kinds: [string]}
    body.note: {kinds: [string]}
    body.priority: {kinds: [number]}
  effects:
  - do: update
    type: task
    set:
      note:
        rule: "{body.note if has(body.note) else old.note}"
        support: 2
        example: body.note=absent, old.note="before 6 o'clock" -> "before 6 o'clock"
        evidence: [chores.har#8, chores.har#9]
      priority:
        rule: "{body.priority if has(body.priority) else old.priority}"
        support: 2
        example: body.priority=absent, old.priority=2 -> 2
        evidence: [chores.har#8, chores.har#9]
      summary:
        rule: "{body.summary if has(body.summary) else old.summary}"
        support: 2
        example: body.summary='Feed the dog', old.summary='Feed the cat' -> 'Feed the dog'
        evidence: [chores.har#8, chores.har#9]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [chores.har#8, chores.har#9]
  example:
    path: {task: '42'}
    body: {summary: Feed the dog}
    encoding: json
- route: "PUT /tasks/{task}"
  name: update_task
  kind: update
  type: task
  calls: 2
  evidence: [chores.har#6, chores.har#7]
  find:
  - name: this
    type: task
    by:
    - {id: "{path.task}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {message: Not Found}
      evidence: [chores.har#5]
  inputs:
    body.summary: {kinds: [string]}
    body.note: {kinds: [string]}
    body.priority: {kinds: [number]}
  effects:
  - do: update
    type: task
    set:
      summary:
        rule: "{body.summary if has(body.summary) else unknown}"
        support: 2
        example: body.summary='Buy envelopes', old.summary='Buy stamps' -> 'Buy envelopes'
        evidence: [chores.har#6, chores.har#7]
      note:
        rule: "{body.note if has(body.note) else ''}"
        support: 2
        example: body.note='with care' -> 'with care'
        evidence: [chores.har#6, chores.har#7]
      priority:
        rule: "{body.priority if has(body.priority) else 3}"
        support: 2
        example: body.priority=absent -> 3
        evidence: [chores.har#6, chores.har#7]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [chores.har#6, chores.har#7]
  example:
    path: {task: '46'}
    body: {summary: Buy envelopes}
    encoding: json
- route: "POST /tasks/{task}/complete"
  name: complete_task
  kind: update
  type: task
  calls: 2
  evidence: [chores.har#20, chores.har#21]
  find:
  - name: this
    type: task
    by:
    - {id: "{path.task}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {message: Not Found}
      evidence: [chores.har#5]
  guards:
  - name: its status is done
    when: "{status == 'done'}"
    reply:
      status: 409
      headers: {content-type: application/json}
      body: {message: Already done}
      evidence: [chores.har#22]
  effects:
  - do: update
    type: task
    set:
      status: {rule: done, support: 2, evidence: [chores.har#20, chores.har#21]}
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [chores.har#20, chores.har#21]
  example:
    path: {task: '46'}
- route: "POST /tasks/{task}/reopen"
  name: reopen_task
  kind: update
  type: task
  calls: 1
  evidence: [chores.har#23]
  find:
  - name: this
    type: task
    by:
    - {id: "{path.task}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {message: Not Found}
      evidence: [chores.har#5]
  effects:
  - do: update
    type: task
    set:
      status: {rule: open, support: 12, evidence: [chores.har#23]}
  reply: {status: 204, evidence: [chores.har#23]}
  example:
    path: {task: '46'}
- route: "POST /tasks/{task}/restore"
  name: restore_task
  kind: update
  type: task
  calls: 2
  evidence: [chores.har#16, chores.har#17]
  find:
  - name: this
    type: task
    by:
    - {id: "{path.task}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {message: Not Found}
      evidence: [chores.har#5]
  effects:
  - do: update
    type: task
    set:
      trashed: {rule: false, support: 12, evidence: [chores.har#16, chores.har#17]}
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [chores.har#16, chores.har#17]
  example:
    path: {task: '47'}
