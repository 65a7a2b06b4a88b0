version: 1
name: add-item
description: Create item (POST /api/items)
origin: http://127.0.0.1:33061
sign_in: sign-in.yaml
parameters:
  name:
    type: string
    example: Brass shackle
  count:
    type: integer
    example: 12
  note:
    type: string
    example: For the Brass shackle
steps:
- id: create_item
  method: POST
  path: /api/items
  headers:
    authorization: Bearer ${access_token}
  json:
    name: ${name}
    count: ${count}
    note: ${note}
  expect:
    status: 201
    type: json
