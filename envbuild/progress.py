"""A message about long work that also says how far it has come. To a callback that does not ask, it is plain text."""


class Progress(str):
    share: float  # of the whole work, from 0 to 1

    def __new__(cls, message: str, share: float) -> "Progress":
        progress = super().__new__(cls, message)
        progress.share = share
        return progress
