"""The cells of a CSV file that stand under a credential's name."""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress

from envbuild.capture.secrets.names import is_credential_name
from envbuild.capture.secrets.scan import Mention, Syntax

_HEADER = re.compile(r'\ufeff?"?[\w -]{1,60}+"?(?:([,;\t])"?[\w -]{1,60}+"?){1,200}\r?\n')


def credential_cells(text: str) -> Iterator[Mention]:
    if not (header := _HEADER.match(text)):
        return
    rows = csv.reader(text.splitlines(), delimiter=header[1])
    with suppress(csv.Error):  # Then it was no table.
        names = next(rows)
        columns = [column for column, name in enumerate(names) if is_credential_name(name)]
        for row in rows if columns else ():
            for column in columns if len(row) == len(names) else ():
                # A weak password is replaced only after the cell that it follows.
                before = row[column - 1] + header[1] if column else "\n"
                yield Mention(names[column], row[column], Syntax.FIELD, before, "")
