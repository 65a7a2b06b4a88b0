# Written by `envbuild learn`, which replaces it. Corrections go in overrides.yaml.
envbuild: 1
name: folders
origins: ['https://app.example.test']
captures:
- {name: folders.har, entries: 12, used: 12}
clock: 1772442039.0
types:
  folder:
    keys: [id]
    fields:
      id: {kind: string}
      title: {kind: string}
      slug: {kind: string}
      html:
        kind: string
        computed:
          rule: "{text(title, 'markdown; unseen=angles,quotes,lines,links,sections,tags')}"
          support: 11
          example: title='Harbour Lights' -> '<p>Harbour Lights</p>\n'
          evidence: [folders.har#0, folders.har#1, folders.har#11, folders.har#3]
      url:
        kind: string
        computed:
          rule: "/f/{id}/{slug}"
          support: 11
          example: id='5d3a77a1e421', slug='harbour-lights' -> '/f/5d3a77a1e421/harbour-lights'
          evidence: [folders.har#0, folders.har#1, folders.har#11, folders.har#3]
      created: {kind: time}
    views:
      item: {id: "{id}", title: "{title}", slug: "{slug}", html: "{html}", url: "{url}", created: "{created}"}
operations:
- route: GET /api/folders
  name: list_folder
  kind: list
  type: folder
  calls: 2
  evidence: [folders.har#0, folders.har#11]
  listing: {order: ['#'], ties: ['#', -#, ~#], collations: [bytes, lower, folded]}
  reply:
    status: 200
    headers: {content-type: application/json}
    body: {folders: "{view(page.rows, 'item')}", total: "{page.total}"}
    evidence: [folders.har#0, folders.har#11]
- route: POST /api/folders
  name: create_folder
  kind: create
  type: folder
  calls: 5
  evidence: [folders.har#1, folders.har#3, folders.har#5]
  inputs:
    body.title: {kinds: [string], required: true}
  guards:
  - name: title is taken
    when: "{body.title and holder('folder', 'title', body.title)}"
    withheld: whether two of folder may have one title is not known
  effects:
  - do: create
    type: folder
    set:
      title:
        rule: "{body.title}"
        support: 5
        evidence: [folders.har#1, folders.har#3, folders.har#5, folders.har#7]
      id:
        rule: "{token('hex:12')}"
        support: 11
        evidence: [folders.har#1, folders.har#3, folders.har#5, folders.har#7]
      slug:
        rule: "{unique(slug(title, 'python-slugify | inflection | jekyll; unseen=letters'), 'slug')}"
        support: 11
        example: title='Morning Tide Report' -> 'morning-tide-report'
        evidence: [folders.har#1, folders.har#3, folders.har#5, folders.har#7]
        rivals: ["{unique(slug(body.title, 'python-slugify | inflection | jekyll; unseen=letters'), 'slug')}"]
      created:
        rule: "{now('%Y-%m-%dT%H:%M:%SZ')}"
        support: 5
        evidence: [folders.har#1, folders.har#3, folders.har#5, folders.har#7]
  reply:
    status: 201
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [folders.har#1, folders.har#3]
  example:
    body: {title: Morning Tide Report}
    encoding: json
- route: "GET /api/folders/{folder}"
  name: get_folder
  kind: read
  type: folder
  calls: 5
  evidence: [folders.har#2, folders.har#4, folders.har#6]
  find:
  - {name: this, type: folder, by: [{id: "{path.folder}"}]}
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [folders.har#2, folders.har#4]
  example:
    path: {folder: f05fd6141837}
