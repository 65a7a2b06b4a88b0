version: 1
name: add-note
description: Post note (POST /notes)
origin: http://127.0.0.1:42065
sign_in: sign-in.yaml
parameters:
  title:
    type: string
    example: Tide times
  text:
    type: string
    example: High water at six.
    default: ''
steps:
- id: open_note
  method: GET
  path: /notes/new
  expect:
    status: 200
  extract:
    csrf_token:
      field: csrf_token
      secret: true
- id: post_note
  method: POST
  path: /notes
  form:
    csrf_token: ${csrf_token}
    title: ${title}
    text: ${text}
  expect:
    status: 303
    leaves: /notes/new
