"""How much envbuild takes in. Each limit is listed, with what happens beyond it, in docs/captures.md."""

MIB = 1024 * 1024

# Captures
MAX_BODY_BYTES = 64 * MIB  # one body, once decoded
MAX_ENTRY_BYTES = 96 * MIB  # one entry as its file spells it: room for the largest body in base64
MAX_CASSETTE_BYTES = 256 * MIB  # YAML is read whole
MAX_HELD_ITEMS = 2_000_000  # events or requests of a format that is held in memory
MAX_MALFORMED_ENTRIES = 100_000
MAX_ARCHIVE_MEMBERS = 200_000
ASSET_BUDGET_BYTES = 128 * MIB  # memory for the distinct asset bodies of all captures together

# Compressed data may grow by the allowance plus the ratio times its own size.
EXPANSION_ALLOWANCE_BYTES = 256 * MIB
MAX_EXPANSION_RATIO = 200

# JSON and YAML
MAX_NESTING = 128
MAX_JSON_VALUES = 4_000_000  # in one body or entry; parsed, each takes far more memory than its text
MAX_YAML_ALIAS_VALUES = 1_000_000  # values that aliases add to one document
MAX_YAML_ALIAS_BYTES = 256 * MIB  # text that aliases add to one document

# Requests to a served environment
MAX_REQUEST_BODY_BYTES = 32 * MIB  # before and after decompression
MAX_REQUEST_HEAD_BYTES = 256 * 1024  # the request line and the headers; also trailers, and a chunk's extensions
MAX_STATE_BYTES = 256 * MIB  # the body of `PUT /__envbuild/state`


def in_mib(limit: int) -> str:
    return f"{limit // MIB} MiB"
