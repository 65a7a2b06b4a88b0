"""How the application speaks HTTP: its headers, variants, preconditions and retries."""
