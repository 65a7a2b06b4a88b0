"""Speak bytes to a test's own server."""

import re
import socket
from contextlib import suppress

import httpx


def connected(url):
    connection = socket.create_connection((httpx.URL(url).host, httpx.URL(url).port), timeout=20)
    connection.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return connection


def until_closed(connection):
    received = b""
    with suppress(ConnectionResetError):
        while chunk := connection.recv(65536):
            received += chunk
    return received


def exchange(url, raw):
    with connected(url) as connection:
        with suppress(OSError):
            connection.sendall(raw)
        return until_closed(connection)


def statuses(received):
    return [int(status) for status in re.findall(rb"HTTP/1.1 (\d+)", received)]
