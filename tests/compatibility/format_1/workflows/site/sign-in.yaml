version: 1
kind: sign-in
name: sign-in
origin: http://127.0.0.1:42065
page: /login
credentials:
  username:
    env: ENVBUILD_USERNAME
    secret: false
  password:
    env: ENVBUILD_PASSWORD
steps:
- id: open_login
  method: GET
  path: /login
  expect:
    status: 200
  extract:
    csrf_token:
      field: csrf_token
      secret: true
- id: post_login
  method: POST
  path: /login
  form:
    csrf_token: ${csrf_token}
    username: ${username}
    password: ${password}
  expect:
    status: 303
    leaves: /login
