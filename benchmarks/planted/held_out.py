"""Places written after the detector's last change, and scored once. A model wrote and labelled them.

A change that is made for one of these ends their use as a held-out set: move them to `development`, and write others.
"""

import base64
import json

from .places import FORM, call, echoed, guid, hexadecimal, page, password, text, token

LOGIN = {"email": "ines@mail.test", "password": "Autumn4410_zq"}
PART = '--b\r\nContent-Disposition: form-data; name="smtp_password"\r\n\r\n{}\r\n--b--\r\n'

CREDENTIALS = {
    "proxy-header": (token(), lambda v: call("/a", headers={"Proxy-Authorization": f"Negotiate {v}"})),
    "subscription-header": (hexadecimal(32), lambda v: call("/a", headers={"Ocp-Apim-Subscription-Key": v})),
    "license-header": (token(), lambda v: call("/a", headers={"X-License": v})),
    "token-in-an-answer-header": (token(), lambda v: call("/a", answered={"X-Subject-Token": v})),
    "remember-cookie": (token(), lambda v: call("/a", headers={"Cookie": f"lang=en; keepme={v}"})),
    "fragment": (token(), lambda v: call("/a", answered={"Location": f"/cb#access_token={v}&state=1"})),
    "signed-url": (hexadecimal(64), lambda v: call("/f", {"url": f"https://s.test/f?X-Amz-Signature={v}"})),
    "app-id-parameter": (hexadecimal(32), lambda v: call(f"/weather?q=Oslo&appid={v}")),
    "feed-address": (token(), lambda v: call("/me", {"calendar": f"https://app.test/ical/{v}/basic.ics"})),
    "nested-form": (password(), lambda v: call("/u", "", f"user%5Bcurrent_password%5D={v}", sent_kind=FORM)),
    "multipart": (password(), lambda v: call("/u", "", PART.format(v), sent_kind="multipart/form-data; boundary=b")),
    "graphql-argument": (password(), lambda v: call("/gql", "", {"query": f'mutation {{ in(password: "{v}") }}'})),
    "graphql-result": (token(), lambda v: call("/gql", {"data": {"createApiKey": {"key": v}}}, {"query": "{a}"})),
    "sign-in-ticket": (token(), lambda v: call("/v2/authenticate", {"data": {"ticket": v}}, LOGIN)),
    "sign-in-id": (token(64), lambda v: [call("/login", {"id": v}, LOGIN), call(f"/me?access_token={v}")]),
    "rotated-key": (token(), lambda v: call("/api_keys/7/rotate", {"key": v}, {})),
    "vault-entry": (password(), lambda v: call("/v1/secret/data/shop", {"data": {"data": {"db": v}}})),
    "variable-pair": (token(), lambda v: call("/vars", [{"variable_type": "env", "key": "NPM_TOKEN", "value": v}])),
    "header-tuple": (token(), lambda v: call("/hooks", {"headers": [["X-Api-Key", v]]})),
    "recovery-codes": (token(10), lambda v: call("/mfa", {"recovery_codes": [token(10), v]})),
    "authenticator-link": (
        token(32, "ABCDEFGHJKLMNP234567"),
        lambda v: call("/mfa", {"uri": f"otpauth://t/a?secret={v}"}),
    ),
    "run-together-variable": (password(), lambda v: call("/job", {"script": f"PGPASSWORD={v} psql shop"})),
    "container-option": (password(), lambda v: call("/job", {"script": f"docker run -e REDIS_PASS={v} redis"})),
    "short-option": (password(), lambda v: call("/job", {"script": f"mysql -u root -p{v} shop"})),
    "java-property": (password(), lambda v: text("/app.properties", f"a=1\nspring.datasource.password={v}\n")),
    "toml": (token(), lambda v: text("/a.toml", f'[registry]\ntoken = "{v}"\n')),
    "compose": (password(), lambda v: text("/c.yml", f"environment:\n  - MYSQL_ROOT_PASSWORD={v}\n")),
    "netrc": (password(), lambda v: text("/netrc", f"machine a.test login ines password {v}\n")),
    "csv-column": (password(), lambda v: text("/users.csv", f"name,password\nines,{v}\n", "text/csv")),
    "log-line": (token(), lambda v: text("/log", f"10:00 INFO calling with api_key={v} for shop\n")),
    "event-stream": (token(), lambda v: text("/events", f'data: {{"sessionToken": "{v}"}}\n\n', "text/event-stream")),
    "soap": (password(), lambda v: text("/ws", f'<e><w:Password Type="text">{v}</w:Password></e>', "text/xml")),
    "data-attribute": (token(), lambda v: page("/p", f'<div data-api-key="{v}"></div>')),
    "table-row": (token(), lambda v: page("/p", f"<table><tr><th>Client secret</th><td>{v}</td></tr></table>")),
    "script-setting": (token(), lambda v: page("/p", f"<script>window.cfg = {{authToken: '{v}'}}</script>")),
    "settings-in-a-string": (password(), lambda v: call("/c", {"extra": json.dumps({"ldap": {"bindPassword": v}})})),
    "redis-url": (password(), lambda v: call("/c", {"broker": f"redis://:{v}@cache:6379/0"})),
    "jdbc-url": (password(), lambda v: call("/c", {"url": f"jdbc:mysql://db/shop?user=a&password={v}"})),
    "slack-in-a-comment": (f"xoxb-2048117-9930412-{token(24)}", lambda v: call("/c", {"body": f"try `{v}`"})),
    "security-answer": ("Pemberton", lambda v: call("/u", "", {"security_answer": v})),
}

ORDINARY = {
    "clearance": ("restricted", echoed("authorization_level")),
    "card-approval": ("A7K29Q", echoed("authorization_code")),
    "account": ("acme-holdings", echoed("account_key")),
    "stream": ("orders.created", echoed("stream_key")),
    "form": ("contact-us", echoed("form_key")),
    "plan": ("enterprise_annual", echoed("subscription_key")),
    "bond-holder": ("Halvorsen", echoed("bearer")),
    "term": ("2025-autumn", echoed("session")),
    "device-model": ("SM-G991B", echoed("device_code")),
    "postal-code": ("560034", echoed("pin_code")),
    "visibility": ("members", echoed("secret")),
    "lexer": ("IDENTIFIER", lambda v: call("/parse", {"tokens": [{"token": v}, {"token": "NUMBER"}]})),
    "issue-key": ("SHOP-1482", lambda v: call(f"/browse?key={v}", {"key": v})),
    "coupon": ("SPRING25OFF", lambda v: call(f"/cart?code={v}")),
    "translation-key": ("checkout.button.pay", lambda v: call("/projects/1/keys", [{"key": v}])),
    "cache-entry": (hexadecimal(32), lambda v: call("/cache/keys", [{"key": v, "size": 3}])),
    "ssh-public-key": (token(68), lambda v: call("/user/keys", [{"key": f"ssh-ed25519 {v}"}])),
    "continuation": (token(), lambda v: call(f"/blobs?continuation-token={v}")),
    "cursor-in-link": (token(), lambda v: call("/feed", answered={"Link": f'</feed?token={v}>; rel="next"'})),
    "trace": (hexadecimal(32), lambda v: call("/a", headers={"X-Trace-Id": v})),
    "tenant-after-sign-in": (
        guid(),
        lambda v: [call("/login", {"org_id": v}, LOGIN), call("/a", headers={"X-Org": v})],
    ),
    "integrity": (token(64), lambda v: page("/p", f'<script src="/a.js" integrity="sha384-{v}"></script>')),
    "file-content": (base64.b64encode(b"plain notes on the harbour").decode(), lambda v: call("/f", {"content": v})),
    "secret-reference": ("shop-tls-2024", lambda v: call("/pod", {"secretName": v})),
    "secret-file": ("/run/secrets/db1", lambda v: call("/c", {"Env": [f"DB_PASSWORD_FILE={v}"]})),
    "policy": ("argon2id", lambda v: call("/policy", {"password_algorithm": v})),
    "validation": ("too_short", lambda v: call("/u", {"errors": {"password": [v]}})),
    "help-text": ("8-64", lambda v: page("/p", f"<p>A password is {v} characters long.</p>")),
    "heading": ("Resetting", lambda v: page("/p", f'<h2 id="password">{v}</h2>')),
    "usage-count": ("1048576", lambda v: call("/usage", {"total_tokens": v})),
}
