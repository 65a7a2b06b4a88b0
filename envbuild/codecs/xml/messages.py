"""What a message says, without its envelope."""

from itertools import groupby
from typing import NamedTuple

from envbuild.codecs.xml import rpc
from envbuild.codecs.xml.plain import plain, plain_members
from envbuild.codecs.xml.tree import SOAP_12, Document, Element, parse, xml_text
from envbuild.jsontypes import Json
from envbuild.wire import Body

HEADER, ERROR = "Header", "error"

_ROUTING_HEADERS = ("To", "Action", "ReplyTo")  # WS-Addressing's; they repeat the address and the operation
_SECURITY_FAULTS = ("FailedAuthentication", "FailedCheck", "InvalidSecurity", "InvalidSecurityToken", "MessageExpired")


class Message(NamedTuple):
    operation: str  # empty for plain XML
    namespace: str
    data: Json


def read_message(document: Document | None) -> Message | None:
    """None for one whose data would lose something that matters."""
    if document is None or (payload := document.payload) is None or _interleaves(payload):
        return None
    root = document.root
    if payload is not root:
        data = {ERROR: plain(payload)} if payload.is_soap("Fault") else plain_members(payload)
        data.pop("@type", None)
        headers = [each for held in root.children if held.is_soap(HEADER) for each in held.children if _is_input(each)]
        data |= {HEADER: plain_members(Element(HEADER, children=headers))} if headers else {}
        # One service may speak both versions, and answers each in its own.
        return Message(payload.name + "/accept=soap12" * (root.namespace == SOAP_12), payload.namespace, data)
    try:
        if root.tag == "methodCall":
            (name,) = (each.text.strip() for each in root.children if each.name == "methodName")
            arguments = {str(at): each for at, each in enumerate(rpc.arguments(root))}
            return Message(name.replace(" ", "+"), "", {"params": arguments} if arguments else {})
        data = rpc.result(root) if root.tag == "methodResponse" else {root.name: plain(root)}
    except ValueError:
        return None
    return Message("", root.namespace, data)


def refuses_credentials(body: Body) -> bool:
    """Whether it is one of the faults that WS-Security has in place of a 401."""
    document = parse(xml_text(body)) if b"Fault" in body.raw else None
    fault = document.payload if document else None
    codes = [each for each in fault.children if each.name in ("faultcode", "Code")] if fault else []
    for code in codes:
        codes += code.children
    return any(code.text.strip().rpartition(":")[2] in _SECURITY_FAULTS for code in codes)


def _is_input(header: Element) -> bool:
    return header.name != "Security" and not (header.name in _ROUTING_HEADERS and "addressing" in header.namespace)


def _interleaves(element: Element) -> bool:
    """Whether its repeated children are mixed with others, so that lists would lose their order."""
    runs = [name for name, _ in groupby(each.name for each in element.children)]
    return len(runs) > len(set(runs)) or any(map(_interleaves, element.children))
