"""List the field names of some captures that `credential-named-saved-values` would warn about.

usage: python benchmarks/credential_names.py CAPTURE...

The peer warns about any name that contains one of the usual words.
"""

import re
import sys
from pathlib import Path

from envbuild import pointers
from envbuild.capture.read import read_captures
from envbuild.capture.secrets import is_credential_name
from envbuild.capture.secrets.personal import fields_of

PEER = re.compile("pass|pwd|token|secret|key|auth|session|csrf|xsrf|nonce|jwt|otp|credential|cookie", re.IGNORECASE)

captures, _ = read_captures(map(Path, sys.argv[1:]))
transactions = [each for capture in captures for each in capture.transactions]
names = {name for each in transactions for steps, _ in fields_of(each) for name in pointers.names(steps)}
print(f"{len(names)} distinct field names")
for label, judge in (("envbuild", is_credential_name), ("substrings", PEER.search)):
    flagged = sorted(filter(judge, names))
    print(f"\n{label} warns about {len(flagged)}: {' '.join(flagged)}")
