"""Read `flows.json`: where each value was produced, and which later calls used it."""

from pathlib import Path

from pydantic import BaseModel, ValidationError

from envbuild.capture.secrets.standins import ANY_STAND_IN
from envbuild.environments.storage.files import FLOWS, read_json
from envbuild.errors import EnvbuildError


class End(BaseModel):
    capture: str
    entry: int
    method: str
    status: int
    path: str = ""
    part: str
    name: str

    @property
    def place(self) -> str:
        if self.part == "path" and self.name.isdecimal():
            return "in the path"
        if self.part == "client":
            return f"sent in {self.name}"
        return "in Location" if self.part == "location" else f"in {self.part} {self.name}".rstrip()


class Flow(BaseModel):
    value: str = ""
    thing: str = ""
    producer: End
    consumers: list[End]
    omitted_consumers: int = 0

    @property
    def is_noise(self) -> bool:
        """Older files hold credentials' stand-ins and cookies too."""
        return bool(ANY_STAND_IN.search(self.value)) or all(each.part == "cookie" for each in self.consumers)


class Flows(BaseModel):
    flows: list[Flow] = []
    omitted_flows: int = 0
    traced: bool = False  # if not, equal values are one flow, whatever they stand for


class _File(BaseModel):
    flows: Flows


def read_flows(folder: Path | None) -> Flows:
    """Serving does not need the file, so an environment may be without it."""
    if folder is None or not (folder / FLOWS).exists():
        return Flows()
    try:
        return _File.model_validate(read_json(folder / FLOWS)).flows
    except ValidationError:
        message = f"cannot read {folder / FLOWS}: a flow is incomplete"
        raise EnvbuildError(message, "restore the file, or run `envbuild learn` again") from None
