"""Places written after the detector's last change, and scored once. A model wrote and labelled them.

A change that is made for one of these ends their use as a held-out set: move them to `development`, and write others.
"""

import json

from .places import FORM, call, echoed, guid, hexadecimal, page, password, text, token

LOGIN = {"user": "lena", "password": "Summer5530*rw"}
XML = "text/xml"

CREDENTIALS = {
    "vault-header": (token(24), lambda v: call("/a", headers={"X-Vault-Token": v})),
    "function-header": (token(), lambda v: call("/a", headers={"x-functions-key": v})),
    "client-secret-header": (hexadecimal(64), lambda v: call("/a", headers={"Gate-Access-Client-Secret": v})),
    "refreshed-header": (token(), lambda v: call("/a", answered={"X-Refresh": v})),
    "host-cookie": (token(), lambda v: call("/a", answered={"Set-Cookie": f"__Host-id={v}; Secure; Path=/"})),
    "socket-address": (token(), lambda v: call("/rt", {"url": f"wss://app.test/ws?ticket={v}"})),
    "short-parameter": (token(), lambda v: call(f"/export?k={v}")),
    "return-address": (token(), lambda v: call(f"/in?next=%2Fdone%3Faccess_token%3D{v}")),
    "client-credentials": (token(), lambda v: call("/o", "", f"client_id=a&client_secret={v}", sent_kind=FORM)),
    "reset-link": (token(), lambda v: call("/mail", {"html": f'<a href="https://app.test/password-reset/{v}">go</a>'})),
    "sign-in-pair": (token(), lambda v: call("/sign_in", {"tokens": {"short": token(), "long": v}}, LOGIN)),
    "registered-device": (token(), lambda v: [call("/d", {"k": v}, {}), call("/a", headers={"X-Api-Key": v})]),
    "access-key-pair": (token(), lambda v: call("/iam", {"AccessKey": {"SecretAccessKey": v, "Status": "Active"}})),
    "deploy-key": (token(), lambda v: call("/projects/2/deploy-keys", {"key": v}, {"title": "ci"})),
    "second-factor": (token(16, "ABCDEFGHJKLMNP234567"), lambda v: call("/mfa", {"totp_seed": v})),
    "imap": (password(), lambda v: call("/mailbox", "", {"imap_user": "a", "imap_pass": v})),
    "directory": (password(), lambda v: call("/ldap", "", {"bindDn": "cn=a", "bindCredential": [v]})),
    "key-store": (password(), lambda v: call("/tls", {"keystore": {"path": "/k.jks", "storePassword": v}})),
    "custom-field": (password(), lambda v: call("/item", {"fields": [{"label": "password", "value": v}]})),
    "typed-field": (password(), lambda v: call("/item", {"fields": [{"type": "password", "value": v}]})),
    "marked-variable": (token(), lambda v: call("/vars", [{"name": "SIGNER", "value": v, "secret": True}])),
    "user-and-password": (password(), lambda v: call("/proxy", {"auth": f"lena:{v}"})),
    "document-store-url": (password(), lambda v: call("/c", {"uri": f"mongodb+srv://a:{v}@c.test/db?w=1"})),
    "odbc": (password(), lambda v: call("/c", {"dsn": f"Driver=x;UID=sa;PWD={v};Encrypt=yes"})),
    "wget": (password(), lambda v: call("/c", {"run": f"wget --http-password={v} https://a.test"})),
    "helm": (password(), lambda v: call("/c", {"run": f"helm install a --set db.password={v},b=1"})),
    "sql-user": (password(), lambda v: call("/q", "", {"sql": f"CREATE USER a IDENTIFIED BY '{v}'"})),
    "powershell": (token(), lambda v: text("/a.ps1", f'$env:API_KEY = "{v}"\r\n')),
    "terraform": (password(), lambda v: text("/m.tf", f'resource "db" "a" {{\n  master_password = "{v}"\n}}\n')),
    "unit-file": (token(), lambda v: text("/a.service", f"[Service]\nEnvironment=BOT_TOKEN={v}\n")),
    "server-config": (password(), lambda v: text("/cache.conf", f"port 6379\nrequirepass {v}\n")),
    "profile": (token(), lambda v: text("/profile", f"[default]\ncloud_secret_access_key = {v}\n")),
    "raw-request": (token(), lambda v: call("/debug", {"raw": f"GET / HTTP/1.1\r\nCookie: sid={v}\r\n\r\n"})),
    "stack-trace": (password(), lambda v: call("/err", {"trace": f"connect({{'user': 'a', 'password': '{v}'}})"})),
    "audit-entry": (password(), lambda v: call("/audit", {"changes": {"password": [None, v]}})),
    "tab-separated": (token(), lambda v: text("/k.tsv", f"owner\tapi_key\nlena\t{v}\n")),
    "build-settings": (password(), lambda v: text("/s.xml", f"<s><passphrase>{v}</passphrase></s>", XML)),
    "page-state": (token(), lambda v: page("/p", f"<script>s={json.dumps({'user': {'apiKey': v}})}</script>")),
    "banner": (token(), lambda v: page("/p", f"<p>Your new token: <strong>{v}</strong></p>")),
    "model-key-in-a-chat": (f"sk-proj-{token(48)}", lambda v: call("/chat", "", {"message": f"why does {v} fail?"})),
}

ORDINARY = {
    "permission": ("granted", echoed("parental_authorization")),
    "module": ("inventory", echoed("service_key")),
    "licence": ("agpl-3.0-only", echoed("license_key")),
    "certificate": ("first-aid", echoed("credential")),
    "class": ("yoga-tuesday", echoed("session")),
    "consumer": ("reporting", echoed("consumer_key")),
    "door": ("north-gate", echoed("access_key")),
    "board-piece": ("thimble", echoed("token")),
    "reason-code": ("R01", echoed("verification_code")),
    "journey": ("interrail", echoed("pass")),
    "feature": ("new-checkout-v2", lambda v: call(f"/flags?key={v}")),
    "upload-key": (f"uploads/{hexadecimal(16)}.png", lambda v: call("/files", {"key": v})),
    "word-piece": ("running", lambda v: call("/analyze/tokens", [{"value": v}])),
    "scroll": (token(), lambda v: call("/search", {"scroll_token": v})),
    "next-in-meta": (token(), lambda v: call("/jobs", {"meta": {"next_url": f"/jobs?limit=5&token={v}"}})),
    "job-on-signing-in": (guid(), lambda v: call("/login", {"request": v}, LOGIN)),
    "token-id": (guid(), lambda v: call("/tokens", [{"token_id": v}])),
    "key-prefix": (token(6), lambda v: call("/api-keys", [{"prefix": v}])),
    "cache-header": (hexadecimal(32), lambda v: call("/a", answered={"X-Cache-Key": v})),
    "site-key": (token(), lambda v: call("/config", {"CAPTCHA_SITE_KEY": v})),
    "image-digest": (hexadecimal(64), lambda v: call("/pod", {"image": f"shop@sha256:{v}"})),
    "time-zone-cookie": ("Europe%2FOslo", lambda v: call("/a", headers={"Cookie": f"tz={v}"})),
    "translation": ("Salasana", lambda v: call("/fi", {"login.password": v})),
    "minimum": ("12345", lambda v: text("/p.ini", f"password_max_age = {v}\n")),
    "from-a-file": ("db-pass-v2", lambda v: call("/pod", {"secretKeyRef": {"name": v, "key": "password"}})),
    "error-code": ("AUTH-4011", lambda v: call("/login", {"code": v}, LOGIN)),
    "expired-notice": ("expired", lambda v: call("/a", {"message": f"The token is {v}."})),
    "column-of-flags": ("enabled", lambda v: text("/u.csv", f"name,otp\nlena,{v}\n", "text/csv")),
    "ticket-number": ("INC0012345", lambda v: call(f"/support?ticket={v}")),
    "last-used": ("2026-02-11", lambda v: page("/p", f"<table><tr><td>Deploy token</td><td>{v}</td></tr></table>")),
}
