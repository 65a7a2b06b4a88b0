version: 1
kind: sign-in
name: sign-in
origin: http://127.0.0.1:33061
provides:
- access_token
credentials:
  email:
    env: ENVBUILD_EMAIL
    secret: false
  password:
    env: ENVBUILD_PASSWORD
steps:
- id: post_session
  method: POST
  path: /api/session
  json:
    email: ${email}
    password: ${password}
  expect:
    status: 200
    type: json
  extract:
    access_token:
      json: /access_token
      secret: true
