"""Answers as bytes, and clients that send exactly what they are given."""

import http.client
import json
from contextlib import closing
from urllib.parse import urlsplit

PATIENCE = 60
JSON = "Content-Type: application/json"
CHUNKED = "Transfer-Encoding: chunked"


def head(*headers, status=200):
    return "\r\n".join([f"HTTP/1.1 {status} Fine", *headers, "", ""]).encode()


def answer(body, *headers, status=200):
    """Bytes are sent as they are, and anything else as JSON."""
    if not isinstance(body, bytes):
        body, headers = json.dumps(body).encode(), (JSON, *headers)
    return head(*headers, f"Content-Length: {len(body)}", status=status) + body


def chunk(data):
    return b"%x\r\n%b\r\n" % (len(data), data)


def call(address, target, *headers, method="GET", body=None):
    """The response and its undecoded body. Only Host is added, if it is not given."""
    with closing(http.client.HTTPConnection(urlsplit(address).netloc, timeout=PATIENCE)) as connection:
        pairs = [header.split(": ", 1) for header in headers]
        connection.putrequest(method, target, skip_host="Host" in dict(pairs), skip_accept_encoding=True)
        for pair in pairs:
            connection.putheader(*pair)
        connection.endheaders(body)
        response = connection.getresponse()
        return response, response.read()
