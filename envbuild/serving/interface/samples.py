"""Values that an environment holds, as examples for inputs."""

from collections import Counter

from envbuild.environments.engine.access import proves_identity
from envbuild.environments.engine.state import State
from envbuild.environments.model import Model
from envbuild.jsontypes import Json

_MOST_READ = 200
_MOST_GIVEN = 3
_LONGEST = 60


def held_values(model: Model, start: State | None, type_name: str, dotted: str) -> list[Json]:
    """The commonest short values of a stored field, which may lie behind links, as `milestone.title` does."""
    fields = model.types[type_name].fields if type_name in model.types else {}
    head, _, rest = dotted.partition(".")
    if dotted not in fields and head in fields and (linked := fields[head].link):
        return held_values(model, start, linked, rest)
    if start is None or proves_identity(dotted):
        return []
    records = (start.layer.record(ref) or {} for ref in start.layer.members(type_name)[:_MOST_READ])
    values = (record.get(dotted) for record in records)
    usable = Counter(each for each in values if type(each) in (str, int, bool) and 0 < len(str(each)) <= _LONGEST)
    return [value for value, _ in usable.most_common(_MOST_GIVEN)]
