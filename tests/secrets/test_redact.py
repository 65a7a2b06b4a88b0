import base64
import gzip
import html
import json
import xmlrpc.client
from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from envbuild.capture.secrets import is_stand_in, redact_captures
from tests.secrets.traffic import JWT, TOKEN, b64, call, capture, redacted

MULTIPART = "multipart/form-data; boundary=cut"
UUID = "7c9e6679-7425-40de-944b-e07fc1f90ae7"
SHA = "9fceb02d0ae598e95dc970b74767f19372d61af8"
AWKWARD = 'Tr0ub4dor&3 "é"/+%<x>\\='


def part(name, value):
    return f'--cut\r\nContent-Disposition: form-data; name="{name}"\r\n\r\n{value}\r\n'


PLACES = {
    "bearer": call(headers={"authorization": f"Bearer {TOKEN}"}),
    "no-scheme": call(headers={"authorization": TOKEN}),
    "digest": call(headers={"authorization": f'Digest username="ines", realm="shop", response="{TOKEN}"'}),
    "signed-request": call(headers={"authorization": f"AWS4-HMAC-SHA256 SignedHeaders=host, Signature={TOKEN}"}),
    "key-header": call(headers={"x-api-key": TOKEN}),
    "vendor-header": call(headers={"x-shop-key": TOKEN}),
    "socket-protocol": call(headers={"sec-websocket-protocol": f"access_token, {TOKEN}"}),
    "cookie-of-any-name": call(headers={"cookie": f"lang=en; shop_7={TOKEN}"}),
    "set-cookie": call(answered={"set-cookie": f'sid="{TOKEN}"; HttpOnly'}),
    "signed-cookie": call(answered={"set-cookie": f"c=s%3A{TOKEN}.x1; Path=/"}),
    "query": call(f"/items?access_token={TOKEN}"),
    "query-key": call(f"/maps?key={TOKEN}"),
    "oauth-code": call(answered={"location": f"https://app.test/back?state=1&code={TOKEN}"}),
    "fragment": call(answered={"location": f"/back#id_token={TOKEN}&x=1"}),
    "url-in-a-parameter": call(headers={"referer": "/login?next=" + quote(f"/a?b=1&token={TOKEN}", safe="")}),
    "reset-link": call(f"/password-reset/{TOKEN}"),
    "reset-link-in-a-page": call(answer=f'<a href="https://shop.test/invite/{TOKEN}">Join</a>'),
    "form": call(sent=f"user%5Bpassword%5D={TOKEN}&x=1"),
    "multipart": call(sent=part("a", "1") + part("_csrf", TOKEN) + "--cut--\r\n", sent_type=MULTIPART),
    "json": call(answer={"data": {"accessToken": TOKEN}}),
    "xml-attribute": call(sent=f'<login user="ines" password="{TOKEN}"/>', sent_type="text/xml"),
    "xml-long-prefix": call(sent=f"<wss-security-1:Password>{TOKEN}</wss-security-1:Password>", sent_type="text/xml"),
    "xml-security-nonce": call(sent=f'<o:Nonce EncodingType="#Base64Binary">{TOKEN}</o:Nonce>', sent_type="text/xml"),
    "xml-security-token": call(sent=f"<o:BinarySecurityToken>{TOKEN}</o:BinarySecurityToken>", sent_type="text/xml"),
    "xml-rpc-member": call(sent=xmlrpc.client.dumps(({"password": TOKEN},), "user.add"), sent_type="text/xml"),
    "json-list": call(answer={"recovery_codes": ["k2Jd8sLq0Zx", TOKEN]}),
    "json-wrapper": call(answer={"token": {"expires": 60, "value": TOKEN}}),
    "json-list-of-keys": call(answer={"api_keys": [{"name": "a", "key": "k2Jd8sLq0Zx7Vb3Nm5"}, {"key": TOKEN}]}),
    "json-pair": call(answer=[{"key": "DB_PASSWORD", "type": "text", "value": TOKEN}]),
    "json-in-a-string": call(answer={"config": json.dumps({"inner": json.dumps({"secret": TOKEN})})}),
    "json-in-a-parameter": call("/q?filter=" + quote(json.dumps({"apiKey": TOKEN}))),
    "graphql": call(sent={"query": f'mutation {{ login(user: "ines", password: "{TOKEN}") {{ ok }} }}'}),
    "rpc-argument": call(sent={"method": "Auth.login", "params": ["ines", TOKEN, 60]}),
    "rpc-only-argument": call(sent={"params": [TOKEN], "id": 1, "method": "auth.logIn"}),
    "rpc-nested": call(
        sent={"method": "call", "params": {"method": "authenticate", "args": ["db", "ines", TOKEN, {}]}}
    ),
    "rpc-batch": call(sent=[{"method": "ping", "params": ["a"]}, {"method": "sign_in", "params": ["ines", TOKEN]}]),
    "rpc-old-password": call(sent={"method": "user.changePassword", "params": [TOKEN, "Tern-52-quay"]}),
    "rpc-result": call(sent={"method": "user.login", "params": {"user": "ines"}}, answer={"result": TOKEN}),
    "xml-rpc-argument": call(sent=xmlrpc.client.dumps(("ines", TOKEN), "session.login"), sent_type="text/xml"),
    "xml-rpc-result": call(
        sent=xmlrpc.client.dumps((), "login"),
        sent_type="text/xml",
        answer=xmlrpc.client.dumps((TOKEN,), methodresponse=True),
    ),
    "named-by-the-route": call("/security/csrf_token/", answer={"result": TOKEN}),
    "whole-answer": call("/ajax?action=rest-nonce", answer=TOKEN),
    "connection-string": call(answer={"uri": f"postgresql://shop:{TOKEN}@db/shop"}),
    "hidden-input": call(answer=f"<input value='{TOKEN}' type=hidden name=authenticity_token>"),
    "hidden-input-of-any-name": call(answer=f'<input type="hidden" name="_quick_edit" value="{TOKEN}">'),
    "meta": call(answer=f'<meta content="{TOKEN}" name="csrf-token">'),
    "link": call(answer=f'<a href="/trash?id=1&amp;_nonce={TOKEN}">Trash</a>'),
    "data-attribute": call(answer=f'<div data-api-key="{TOKEN}">'),
    "escaped-json-attribute": call(answer=f'<div data-boot="{html.escape(json.dumps({"csrf": TOKEN}))}">'),
    "script": call(answer=f"<script>window.config = {{csrfToken: '{TOKEN}'}}</script>"),
    "script-call": call(answer=f"<script>localStorage.setItem('token', '{TOKEN}')</script>"),
    "html-in-json": call(answer={"html": f'<input type="hidden" name="_token" value="{TOKEN}">'}),
    "xml": call(answer=f"<r><wsse:Password>{TOKEN}</wsse:Password></r>", answer_type="text/xml"),
    "xml-with-attributes": call(sent=f'<r><Password Type="text">{TOKEN}</Password></r>', sent_type="text/xml"),
    "settings-text": call(answer=f"HOST=db\nAPI_KEY={TOKEN}\n", answer_type="text/plain"),
    "command-in-a-page": call(answer=f"<pre>curl -H 'Authorization: Bearer {TOKEN}'</pre>"),
    "issuer-prefix": call(answer={"note": f"use ghp_{TOKEN}0123456789ab here"}),
    "private-key": call(answer={"pem": f"-----BEGIN PRIVATE KEY-----\n{TOKEN}\n{TOKEN}\n-----END PRIVATE KEY-----"}),
    "latin-1-page": call(answer=f"é <a href='?token={TOKEN}'>".encode("latin-1"), answer_type="text/html;charset=l1"),
    "utf-16-json": call(answer=json.dumps({"token": TOKEN}).encode("utf-16"), answer_type="application/json"),
}


@pytest.mark.parametrize("original", PLACES.values(), ids=PLACES)
def test_a_secret_is_replaced_and_the_message_stays_what_it_was(original):
    [result] = redacted(original)
    assert TOKEN not in repr(result)
    assert result.request_body.kind == original.request_body.kind
    assert result.response_body.kind == original.response_body.kind
    assert redacted(result)[0] is result


HARMLESS = {
    "ids-and-hashes": call(f"/repos/{UUID}/commits/{SHA}", answer={"id": UUID, "sha": SHA, "etag": TOKEN}),
    "cursors": call(f"/items?page_token={TOKEN}&cursor={SHA}", answer={"next_page_token": TOKEN, "nextToken": SHA}),
    "cursor-sent-as-token": call(f"/items?token={TOKEN}", answer={"next_cursor": TOKEN}),
    "field-called-key": call(f"/flags?key={TOKEN}", answer={"key": TOKEN, "tags": [{"key": "env", "value": SHA}]}),
    "session-of-a-conference": call(answer={"id": UUID, "talks": [{"session_id": UUID, "session": "morning"}]}),
    "credential-by-its-name": call(sent={"credential": "github-staging"}, answer={"name": "github-staging"}),
    "preferences": call(headers={"cookie": "lang=en-US; theme=dark-high-contrast; tz=Europe%2FBerlin; seen=17981941"}),
    "flash-cookie": call(answered={"set-cookie": "flash=ok%3DThe%2Bitem%2B%2522A1%2522%2Bwas%2Bsaved; HttpOnly"}),
    "id-in-a-cookie": call(headers={"cookie": f"last_project={UUID}"}, answer={"id": UUID}),
    "cleared-cookie": call(answered={"set-cookie": "session=deleted; Max-Age=0"}),
    "empty-and-flags": call(sent={"password": "", "secret": True, "token": None, "has_password": "yes", "otp": 0}),
    "captions": call(answer={"password": "Password", "token": "Access token", "secret": "Geheimnis", "pwd": "密码"}),
    "schema": call(answer={"password": {"type": "string", "description": "Secret"}, "api_key": "string"}),
    "validation-errors": call(answer={"password": ["is too short"], "token": "required", "pwd": "errors.pwd.short"}),
    "already-starred": call(answer={"password": "********", "uri": "mysql://shop:XXXXXXXXXX@db/shop"}),
    "counts-and-types": call(answer={"token_count": 1234567890, "token_type": "Bearer", "token": "ETH"}),
    "hidden-ids": call(answer=f'<input type=hidden name=commit_id value="{SHA}"><input type=hidden value="{UUID}">'),
    "login-form": call(answer='<label for="password">Password:</label><input type="password" name="password">'),
    "script": call(answer='a.password=b.value;f({token:t,credentials:"same-origin",secret:"lock"});x&&token==1'),
    "constants": call(answer='var k={ACCESS_TOKEN:"access_token",token:"entity.name.tag",auth:"oauth2"}'),
    "prose": call(answer={"body": "Basic authentication or Bearer tokens; the password: see docs. Secret = trust"}),
    "cors": call(answered={"access-control-allow-credentials": "true", "www-authenticate": 'Basic realm="shop"'}),
    "request-ids": call(headers={"x-request-id": UUID, "x-idempotency-key": TOKEN, "if-none-match": SHA}),
    "rpc-about-sign-ins": call(sent={"method": "login.history", "params": ["ines", SHA]}, answer={"result": SHA}),
    "marker": call(sent={"password": "[REDACTED:pw]"}, headers={"x-token": "[REDACTED:page:login.token]"}),
    "token-as-an-entity": call(f"/tokens/{UUID}", answer={"id": UUID, "name": "ci", "token_last_eight": "3f9a12bc"}),
}


@pytest.mark.parametrize("original", HARMLESS.values(), ids=HARMLESS)
def test_what_is_no_credential_is_left(original):
    assert redacted(original)[0] is original


@pytest.mark.parametrize("password", ["harbour", "ines", 'a"]b}'])
def test_a_weak_password_of_a_procedure_is_replaced_in_its_place_alone(password):
    data = {"user": "ines", "place": "harbour"}
    [result] = redacted(call(sent={"method": "login", "params": ["ines", password]}, answer=data))
    assert (result.request_body.data["params"], result.response_body.data) == (["ines", "redacted000001"], data)


SPELLINGS = {
    "percent": lambda text: quote(text, safe=""),
    "form": quote_plus,
    "percent-twice": lambda text: quote(quote(text, safe=""), safe=""),
    "json": lambda text: json.dumps(text)[1:-1],
    "json-with-slashes": lambda text: json.dumps(text)[1:-1].replace("/", "\\/").replace("&", "\\u0026"),
    "json-twice": lambda text: json.dumps(json.dumps(text)[1:-1])[1:-1],
    "html": html.escape,
    "json-in-html": lambda text: html.escape(json.dumps(text)[1:-1]),
    "json-in-a-url": lambda text: quote(json.dumps(text)[1:-1]),
}


@pytest.mark.parametrize("spell", SPELLINGS.values(), ids=SPELLINGS)
def test_one_secret_has_one_stand_in_in_every_spelling(spell):
    page, login = redacted(call(answer=f"<p>[{spell(AWKWARD)}]</p>"), call(sent={"password": AWKWARD}))
    assert login.request_body.data == {"password": "redacted000001"}
    assert page.response_body.raw == b"<p>[redacted000001]</p>"
    assert page.response_body.data == "<p>[redacted000001]</p>"


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.text("ab1Z é&%+/\\\"'<=;#?,ж", min_size=1, max_size=12))
def test_any_password_leaves_json_and_forms_whole(tail):
    password = f"k{tail}"
    sent = [call(sent={"password": password, "n": 1}), call(sent=f"password={quote_plus(password)}&n=1")]
    as_json, as_form = (each.request_body.data for each in redacted(*sent))
    assert as_json == {"password": "redacted000001", "n": 1}
    assert as_form == {"password": "redacted000001", "n": "1"}


@pytest.mark.parametrize("pack", [bytes, gzip.compress], ids=["base64", "gzip-and-base64"])
def test_a_secret_under_base64_is_replaced_there(pack):
    [result] = redacted(call(answer={"state": b64(pack(json.dumps({"user": "ines", "password": AWKWARD}).encode()))}))
    inner = base64.b64decode(result.response_body.data["state"])
    assert json.loads(inner if pack is bytes else gzip.decompress(inner)) == {
        "user": "ines",
        "password": "redacted000001",
    }


def test_a_weak_password_is_replaced_only_where_it_is_one():
    data = {"login": "admin", "role": "admin", "bio": "the admin of /admin"}
    form, as_json, basic, read = redacted(
        call("/admin/login", sent="user=admin&password=admin"),
        call(sent={"user": "admin", "password": "admin"}, answer={"password": "admin"}),
        call("/x?user=admin&pwd=admin", headers={"authorization": f"Basic {b64('admin:admin')}"}),
        call(answer=data),
    )
    assert (form.path, form.request_body.raw) == ("/admin/login", b"user=admin&password=redacted000001")
    assert as_json.request_body.data == {"user": "admin", "password": "redacted000001"}
    assert as_json.response_body.data == {"password": "redacted000001"}
    assert basic.query == (("user", "admin"), ("pwd", "redacted000001"))
    assert basic.request_headers == (("authorization", f"Basic {b64('admin:redacted000001')}"),)
    assert read.response_body.data == data


@pytest.mark.parametrize("sent", ["user=tester01&password=tester01", {"password": "tester01", "login": "tester01"}])
def test_a_password_that_is_the_user_name_leaves_the_name(sent):
    login, read = redacted(call(sent=sent), call(answer={"owner": "tester01"}))
    assert sorted(login.request_body.data.values()) == ["redacted000001", "tester01"]
    assert read.response_body.data == {"owner": "tester01"}


def test_stand_ins_keep_a_usable_form():
    answer = {"jwt": JWT, "api_key": SHA, "refresh_token": UUID, "secret": TOKEN}
    headers = {"authorization": f"Bearer {JWT}", "cookie": f"lang=en; sid={TOKEN}"}
    original = call(
        sent={"otp": 482913}, answer=answer, headers=headers, answered={"set-cookie": f"sid={TOKEN}; Secure"}
    )
    redaction = redact_captures([capture(original)])
    [result] = redaction.captures[0].transactions
    jwt, sha, uuid, token = result.response_body.data.values()
    assert [json.loads(base64.urlsafe_b64decode(each + "==")) for each in jwt.split(".")[:2]] == [
        {"alg": "HS256", "typ": "JWT"},
        {"sub": "redacted000001", "exp": 4102444800},
    ]
    assert (sha, uuid) == ("5ec2e7" + "4".zfill(34), "5ec2e700-0000-4000-8000-000000000005")
    assert result.request_headers == (("authorization", f"Bearer {jwt}"), ("cookie", f"lang=en; sid={token}"))
    assert result.response_headers == (("set-cookie", f"sid={token}; Secure"),)
    assert result.request_body.data == {"otp": 9999000003}
    assert redaction.stand_ins == {jwt, sha, uuid, token, "9999000003"}
    assert all(map(is_stand_in, redaction.stand_ins))


def test_a_key_sent_as_the_basic_user_is_replaced():
    [result] = redacted(call(headers={"authorization": f"Basic {b64(f'{TOKEN}:')}"}))
    assert result.request_headers == (("authorization", f"Basic {b64('redacted000001xxxxxxxxxx:')}"),)


def test_stand_ins_depend_on_order_and_not_on_the_secret():
    one, other = (redacted(call(sent={"password": password})) for password in ("first-Secret-1", "another one, longer"))
    assert one == other


def test_a_new_secret_does_not_get_a_stand_in_that_is_taken():
    earlier = call(sent={"password": "redacted000001"}, answer={"token": "[REDACTED:page:login.token]"})
    redaction = redact_captures([capture(earlier, call(sent={"password": AWKWARD}))])
    assert redaction.captures[0].transactions[1].request_body.data == {"password": "redacted000002"}
    assert redaction.stand_ins == {"redacted000001", "redacted000002", "[REDACTED:page:login.token]"}


def test_a_secret_named_in_one_capture_is_replaced_in_another():
    captures = [capture(call(answer={"result": TOKEN})), capture(call(headers={"x-csrf-token": TOKEN}))]
    first, second = (each.transactions[0] for each in redact_captures(captures).captures)
    assert first.response_body.data["result"] == second.request_headers[0][1] != TOKEN
