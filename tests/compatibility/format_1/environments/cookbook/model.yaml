# Written by `envbuild learn`, which replaces it. Corrections go in overrides.yaml.
envbuild: 1
name: cookbook
origins: ['https://app.example.test']
captures:
- {name: cookbook.har, entries: 16, used: 16}
clock: 1772442052.0
types:
  recipe:
    keys: [id]
    fields:
      id: {kind: number}
      name: {kind: string}
      slug: {kind: string}
      serves: {kind: number}
      public: {kind: boolean}
    views:
      item: {id: "{id}", name: "{name}", slug: "{slug}", serves: "{serves}", public: "{public}"}
operations:
- route: GET /api/recipes
  name: list_recipe
  kind: list
  type: recipe
  calls: 6
  evidence: [cookbook.har#0, cookbook.har#2, cookbook.har#4]
  listing: {order: ['#'], ties: ['#', -#, ~#], collations: [bytes, lower, folded]}
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(page.rows, 'item')}"
    evidence: [cookbook.har#0, cookbook.har#2]
- route: POST /api/recipes
  name: create_recipe_api
  kind: create
  type: recipe
  calls: 1
  evidence: [cookbook.har#7]
  inputs:
    body.name: {kinds: [string], required: true}
    body.serves: {kinds: [number], required: true}
    body.public: {kinds: [boolean]}
  guards:
  - name: name is taken
    when: "{body.name and holder('recipe', 'name', body.name)}"
    withheld: whether two of recipe may have one name is not known
  effects:
  - do: create
    type: recipe
    set:
      name: {rule: "{body.name}", support: 1, evidence: [cookbook.har#7]}
      serves: {rule: "{body.serves}", support: 1, evidence: [cookbook.har#7]}
      public:
        rule: "{body.public if has(body.public) else false}"
        support: 1
        example: body.public=False -> False
        evidence: [cookbook.har#7]
      id: {rule: "{next('recipe.id')}", support: 8, evidence: [cookbook.har#7]}
      slug:
        rule: "{unique(slug(name, 'plain | github-slugger | lodash | php-blog | query-escape; unseen=ampersand,letters'), 'slug')}"
        support: 8
        example: name='Nut Loaf' -> 'nut-loaf'
        evidence: [cookbook.har#7]
        rivals: ["{unique(slug(body.name, 'plain | github-slugger | lodash | php-blog | query-escape; unseen=ampersand,letters'), 'slug')}"]
  reply:
    status: 201
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [cookbook.har#7]
  example:
    body: {name: Nut Loaf, serves: 5, public: false}
    encoding: json
- route: "GET /api/recipes/{recipe}"
  name: get_recipe
  kind: read
  type: recipe
  calls: 2
  evidence: [cookbook.har#8, cookbook.har#10]
  find:
  - name: this
    type: recipe
    by:
    - {id: "{path.recipe}"}
    form: '[0-9]+'
    missing:
      status: 404
      headers: {content-type: application/json}
      body: {error: no such recipe}
      evidence: [cookbook.har#14]
  reply:
    status: 200
    headers: {content-type: application/json}
    body: "{view(this, 'item')}"
    evidence: [cookbook.har#8, cookbook.har#10]
  example:
    path: {recipe: '68'}
- route: POST /recipes/new
  name: create_recipe
  kind: create
  type: recipe
  calls: 3
  evidence: [cookbook.har#1, cookbook.har#3, cookbook.har#5]
  inputs:
    body.recipe.name: {kinds: [string], required: true}
    body.recipe.serves: {kinds: [string], required: true}
    body.recipe.public: {kinds: [string]}
  guards:
  - name: name is taken
    when: "{body.recipe.name and holder('recipe', 'name', body.recipe.name)}"
    withheld: whether two of recipe may have one name is not known
  effects:
  - do: create
    type: recipe
    set:
      name:
        rule: "{body.recipe.name}"
        support: 3
        evidence: [cookbook.har#1, cookbook.har#3, cookbook.har#5]
      serves:
        rule: "{number(body.recipe.serves)}"
        support: 3
        example: body.recipe.serves='2' -> 2
        evidence: [cookbook.har#1, cookbook.har#3, cookbook.har#5]
      public:
        rule: "{flag(body.recipe.public) if has(body.recipe.public) else false}"
        support: 3
        example: body.recipe.public='on', body.public=absent -> True
        evidence: [cookbook.har#1, cookbook.har#3, cookbook.har#5]
      id:
        rule: "{next('recipe.id')}"
        support: 8
        evidence: [cookbook.har#1, cookbook.har#3, cookbook.har#5]
      slug:
        rule: "{unique(slug(name, 'plain | github-slugger | lodash | php-blog | query-escape; unseen=ampersand,letters'), 'slug')}"
        support: 8
        example: name='Pea Risotto' -> 'pea-risotto'
        evidence: [cookbook.har#1, cookbook.har#3, cookbook.har#5]
  reply:
    status: 303
    headers: {location: "/r/{id}-{slug}?saved=1"}
    evidence: [cookbook.har#1, cookbook.har#3]
  example:
    body:
      csrf_token: redacted000001xxxxxxxxxx
      recipe: {name: Pea Risotto, serves: '2'}
    encoding: form
- route: "POST /recipes/{recipe}/delete"
  name: delete_recipe
  kind: delete
  type: recipe
  calls: 1
  evidence: [cookbook.har#13]
  find:
  - {name: this, type: recipe, by: [{id: "{path.recipe}"}], form: '[0-9]+'}
  effects:
  - {do: delete, type: recipe}
  reply:
    status: 303
    headers: {location: /recipes}
    evidence: [cookbook.har#13]
  reply_first: true
  example:
    path: {recipe: '66'}
    body: {csrf_token: redacted000001xxxxxxxxxx}
    encoding: form
- route: "POST /recipes/{recipe}/edit"
  name: update_recipe
  kind: update
  type: recipe
  calls: 2
  evidence: [cookbook.har#9, cookbook.har#11]
  find:
  - {name: this, type: recipe, by: [{id: "{path.recipe}"}], form: '[0-9]+'}
  inputs:
    body.recipe.serves: {kinds: [string]}
    body.recipe.name: {kinds: [string]}
    body.recipe.public: {kinds: [string]}
  effects:
  - do: update
    type: recipe
    set:
      public:
        rule: "{flag(body.recipe.public) if has(body.recipe.public) else old.public}"
        evidence: [cookbook.har#1, cookbook.har#3, cookbook.har#5]
      name:
        rule: "{body.recipe.name if has(body.recipe.name) else old.name}"
        evidence: [cookbook.har#1, cookbook.har#3, cookbook.har#5]
      serves:
        rule: "{number(body.recipe.serves) if has(body.recipe.serves) else old.serves}"
        support: 2
        example: body.recipe.serves='7', old.serves=2 -> 7
        evidence: [cookbook.har#9, cookbook.har#11]
  reply:
    status: 303
    headers: {location: "/r/{path.recipe}-{slug}?saved=1"}
    evidence: [cookbook.har#9, cookbook.har#11]
  example:
    path: {recipe: '65'}
    body:
      csrf_token: redacted000001xxxxxxxxxx
      recipe: {serves: '7'}
    encoding: form
