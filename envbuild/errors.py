"""The errors that bad input raises. The library raises them; only the command line prints them."""


class EnvbuildError(Exception):
    """Something could not be done. `message` names the place and the cause, `help` the next step."""

    def __init__(self, message: str, help: str = "") -> None:
        super().__init__(message)
        self.message = message
        self.help = help
