"""Read, record and redact captures; every format becomes `Transaction`."""
