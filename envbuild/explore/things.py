"""The application's entities as explore knows them. Only those that it made may be changed."""

from dataclasses import dataclass, field

from envbuild.environments.model import Model
from envbuild.explore.drafts import Draft
from envbuild.explore.repertoire import Example
from envbuild.jsontypes import Json, JsonObject
from envbuild.learn.priors.names import is_scalar_key
from envbuild.rules.values import ABSENT, as_text


@dataclass(eq=False)
class Thing:
    type: str
    fields: JsonObject
    context: dict[str, "Thing"] = field(default_factory=dict)  # what it lies under or refers to, by type
    made: tuple[Example, Draft] | None = None  # None: it was there before
    marks: set[str] = field(default_factory=set)  # the invented words that it was given
    gone: bool = False
    unsure: bool = False  # something else may have its key by now, so it is read before it is changed
    was_read: bool = False
    shared: bool = False  # other trials may use it, so it stays to the end of the round
    is_replaced: bool = False  # it is gone, and its key now names somebody else's
    etag: str = ""
    stuck: str = ""  # why it could not be removed

    @property
    def own(self) -> bool:
        return self.made is not None

    def value(self, name: str) -> Json:
        value = self.fields.get(name, ABSENT)
        return value if is_scalar_key(value) else ABSENT

    def is_marked_in(self, fields: JsonObject) -> bool:
        shown = repr(fields).lower()
        return any(mark in shown for mark in self.marks)

    def may_be(self, fields: JsonObject) -> bool:
        """Whether an answer's entity has the words that this one was given, or the texts that it last had."""
        fed = [each.field for each in self.made[0].having("name", "prose")] if self.made else []
        shown = [name for name in fed if fields.get(name)]
        is_as_before = self.was_read and all(fields[name] == self.fields.get(name) for name in shown)
        return not (shown and self.marks) or is_as_before or self.is_marked_in(fields)

    def key_above(self, model: Model, type_name: str, name: str) -> Json:
        """A key of the entity of that type that it lies under."""
        if type_name in self.context:
            return self.context[type_name].value(name)
        fields = model.types[self.type].fields if self.type in model.types else {}
        shown = (self.value(f"{link}.{name}") for link, each in fields.items() if each.link == type_name)
        return next((each for each in shown if each is not ABSENT), ABSENT)

    def identity(self, model: Model) -> tuple[str, ...]:
        """A generated id holds for the whole type, but a name or a number may repeat under each parent."""
        type_ = model.types.get(self.type)
        keys = type_.keys if type_ else list(self.fields)[:1]
        key = next((each for each in keys if self.value(each) is not ABSENT), "")
        links = [each for each in keys if type_ and (known := type_.fields.get(each)) and known.link]
        above = [as_text(value) for name, value in self.fields.items() if name.partition(".")[0] in links]
        return (self.type, key, as_text(self.value(key)), *sorted(above)) if key else ()

    def name(self, model: Model) -> str:
        return " ".join([self.type, *self.identity(model)[2:3]])

    def is_like(self, other: "Thing", model: Model) -> bool:
        ours, theirs = self.identity(model), other.identity(model)
        apart = any(other.context.get(name, each) is not each for name, each in self.parents().items())
        return bool(ours) and ours[:3] == theirs[:3] and not apart and (ours == theirs or not (ours[3:] and theirs[3:]))

    def parents(self) -> dict[str, "Thing"]:
        if self.made is None:
            return self.context
        named = {each.type for each in self.made[0].having("parent")}
        return {name: each for name, each in self.context.items() if name in named}
