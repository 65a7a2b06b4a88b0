"""The interactions of a Ruby VCR cassette, and of betamax, which writes the same format."""

from contextlib import suppress

from envbuild.capture.readers.exchange import Exchange, Payload, as_status, as_text, header_pairs, instant, object_at
from envbuild.capture.readers.payloads import base64_payload
from envbuild.jsontypes import Json, JsonObject

_ONE_CHARACTER_A_BYTE = ("iso-8859-1", "ascii-8bit")


def exchange(interaction: JsonObject) -> Exchange:
    request, response = object_at(interaction, "request"), object_at(interaction, "response", optional=True)
    status = response.get("status", response.get("status_code"))  # The latter is early betamax.
    return Exchange(
        method=as_text(request.get("method")).removeprefix(":"),  # A Ruby symbol.
        url=as_text(request.get("uri")),
        status=as_status(status.get("code") if isinstance(status, dict) else status),
        request_headers=header_pairs(request.get("headers")),
        response_headers=header_pairs(response.get("headers")),
        request=_payload(request.get("body")),
        response=_payload(response.get("body")),
        started=instant(interaction.get("recorded_at")),
    )


def _payload(body: Json) -> Payload:
    holder = body if isinstance(body, dict) else {"string": body}
    if holder.get("base64_string"):  # betamax writes an empty `string` beside it.
        return base64_payload(holder["base64_string"])
    content = holder.get("string")
    if isinstance(content, str) and as_text(holder.get("encoding")).lower() in _ONE_CHARACTER_A_BYTE:
        # A client that is told no charset takes UTF-8 for Latin-1, and the cassette holds the text that it made.
        with suppress(UnicodeError):
            return Payload(content.encode("latin-1").decode().encode())
    if isinstance(content, dict | list):
        return Payload()
    return Payload(content if isinstance(content, bytes | str) else as_text(content))
