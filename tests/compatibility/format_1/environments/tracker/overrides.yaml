envbuild: 1
types:
  label: badge
fields:
  ticket.subject:
    - rule: "{text(body.subject, 'trim')}"
      in: create
ignore:
  - utm_source
