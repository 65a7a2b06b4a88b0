"""What was learned about an application: the schema of `model.yaml`. docs/model.md describes it for reviewers."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, PlainSerializer, PlainValidator

from envbuild.codecs.xml.layout import Layout
from envbuild.jsontypes import Json
from envbuild.rules.expressions import Const, Expr
from envbuild.rules.syntax import RuleError, parse, to_data
from envbuild.rules.values import ABSENT

FORMAT = 1


def _expression(data: Any) -> Expr:
    try:
        return data if isinstance(data, Expr) else parse(data)
    except RuleError as error:
        raise ValueError(f"{error.message}; {error.help}") from None


Expression = Annotated[Expr, PlainValidator(_expression), PlainSerializer(to_data)]
Kind = Literal["read", "list", "create", "update", "delete", "sign-in", "other"]
Role = Literal["filter", "query", "sort", "direction", "size", "page", "offset", "cursor", "select", "ignored"]
WRITES = ("create", "update", "delete")


class Part(BaseModel):
    model_config = ConfigDict(extra="forbid")


class Rule(Part):
    """How one field gets its value. A transaction is cited as `capture#entry`."""

    rule: Expression
    withheld: str | None = None  # why the rule gives `unknown`, always or for some calls
    support: int = 0  # recorded writes and held entities that bear it out
    example: str | None = None
    evidence: list[str] = []
    against: list[str] = []
    rivals: list[str] = []  # rules that were tried and lost
    corrected: bool = False  # it comes from overrides.yaml


class Field(Part):
    kind: str = "any"
    link: str | None = None  # the type that it refers to
    many: bool = False
    on_delete: Literal["cascade", "unlink", "unknown"] = "unknown"  # when what it refers to is deleted
    computed: Rule | None = None  # worked out on each read; without it, the field is stored


class EntityType(Part):
    keys: list[str] = []
    fields: dict[str, Field] = {}
    views: dict[str, Expression] = {}


class Page(Part):
    """A template, and where its values come from beside the reply's own body."""

    template: str  # `pages/NAME.html`
    entity: str = ""  # the member of the body whose fields the template names
    lists: dict[str, str] = {}  # each with the path of the operation that gives its rows
    unordered: dict[str, Expression] = {}  # for such a list: its rows, where only their order is not known
    slots: dict[str, Rule] = {}


class Reply(Part):
    status: int
    status_by: Expression | None = None  # gives the status where it depends on the state, as a polled job's may
    headers: dict[str, Expression] = {}
    body: Expression = Const(ABSENT)
    text: bool = False  # the body is text, not JSON
    file: bool = False  # the body is a stored file, whose bytes are answered as they are
    prefix: str = ""  # an XSSI guard
    page: Page | None = None  # the body is shown in this
    message: Page | None = None  # what the next page says of the call
    xml: Layout | None = None  # the body is written as XML, in this way
    evidence: list[str] = []


class Locator(Part):
    """Finds the entity that a call addresses (`name: this`) or one of its parents (`found.NAME`)."""

    name: str
    type: str
    by: list[dict[str, Expression]] = []  # alternatives, each a field's wanted value for every field named
    rivals: list[dict[str, Expression]] = []  # what may be the key instead: if only these find one, it is withheld
    entity: Expression | None = None  # in place of `by`, for a route without a key such as `/me`
    form: str | None = None  # a pattern that every key fits
    loose: bool = False  # a key was found in another spelling, so one that is nearly some entity's is withheld
    missing: Reply | None = None
    optional: bool = False  # if there is none, the route's next operation is tried


class Input(Part):
    kinds: list[str] = []  # the JSON kinds that are answered; empty for any
    required: bool = False  # no recorded call succeeded without it
    only: list[Json] | None = None  # its effect is unknown, so only these values are answered
    within: tuple[float, float] | None = None  # the least and the most that a number, or a text's length, may be
    form: str | None = None  # a pattern that a text fits, unless it is empty
    mode: bool = False  # it may choose what the call does, so `only` is checked before any guard
    apart: bool = False  # sent as an object, it is judged by its members, which are inputs too
    assumed: bool = False  # never sent, but named like a field of a type that stores what it is sent


class Guard(Part):
    """A refusal by the application. Without a reply, a call that meets the condition is withheld."""

    name: str
    when: Expression
    reply: Reply | None = None
    withheld: str | None = None
    suspected: bool = False  # no refusal stands behind it, so a call passes where the condition is unknown
    corrected: bool = False  # it comes from overrides.yaml, so it is tried before anything else answers


class Effect(Part):
    do: Literal["create", "update", "delete"]
    type: str
    target: Expression | None = None  # the entity or entities; by default the one addressed, or a new one
    each: Expression | None = None  # a list: the effect happens once for each `value` of it
    when: Expression | None = None  # it happens only where this holds
    first: bool = False  # it happens before the others, so that they can refer to what it makes
    set: dict[str, Rule] = {}  # in the order they are worked out


class Parameter(Part):
    role: Role
    # A filter's test of `value`; what a query's bare operator tests, as in `gt.3`; the cursor after `value` rows.
    rule: Expression | None = None
    default: Json = None
    overridable: bool = False  # the default gives way to any filter that the call asks for on the same field
    # What a sent word stands for: a filter's value or a size (null: all), a sort's orders, a query's operator.
    values: dict[str, Json] = {}
    only: list[Json] | None = None
    never: list[Json] = []  # values that the rule was seen to answer wrongly
    form: str | None = None  # a pattern that the answered values fit
    must_exist: bool = False  # a filter by a link is answered only for keys of entities that there are
    required: bool = False  # what the list holds without it is not known
    order: list[str] | None = None  # the list's order when this is sent, if that is another
    ahead: bool = False  # the cursor is made from the first row of the next page, not from the last of this one
    evidence: list[str] = []


class Listing(Part):
    within: dict[str, Expression] = {}  # links that every row has
    parameters: dict[str, Parameter] = {}  # in a name, `*` stands for any field and `?` for any operator
    order: list[str] = []  # rivals, each like `-date,name`; `#` is the order of creation
    ties: list[str] = []  # rivals among `#`, `-#` and `~#` (the way of the sort)
    collations: list[Literal["bytes", "lower", "folded", "letters"]] = []
    size: int | None = None  # rows on a page when the call does not say
    longest: int | None = None  # if that is unknown: the most rows that are answered
    largest: int | None = None  # the most rows on a page, whatever the call says
    first_page: int = 1
    beyond: Reply | None = None  # the answer for a page past the end


class Headers(Part):
    """The headers that every recorded answer had, and that no rule gives."""

    fixed: dict[str, str] = {}  # a header that is repeated has a line for each value
    mirrored: dict[str, str] = {}  # each with the request header that it repeats
    generated: dict[str, str] = {}  # each with a token's form, after any prefix and a space
    withheld: list[str] = []
    etag: str | None = None  # how its tag is written, with `*` for a digest of the entity


class Batch(Part):
    """A route that carries other calls. Its keys name members of the body, and are empty where there is none."""

    calls: str = ""  # lists the calls
    method: str
    target: str
    body: str = ""
    prefix: str = ""  # stands before each target
    answers: str = ""  # lists their answers
    result: str  # holds the body of one
    status: str = ""
    repeats: list[str] = []  # members of a call that its answer has too
    withheld: list[str] = []  # members of an answer whose values are not known
    carries_on: bool = False  # a call that failed was seen to leave the others as they were
    code: int = 200  # the status of the whole


class Http(Part):
    """How the application speaks HTTP, apart from its types and operations."""

    headers: Headers = Headers()  # those of every operation
    revalidates: bool = True  # no recorded read was sent again to a client that held it
    preconditions: dict[str, Reply] = {}  # by the `If-` header that was refused
    conditional_types: list[str] = []  # the types for which one was; for any other, a failed one is withheld
    unconditional: dict[str, Reply] = {}  # by the route that refused a write without `If-Match`
    retry_keys: dict[str, bool] = {}  # headers that hold an idempotency key, and whether the application heeds it
    oauth_states: list[str] = []  # the `state` of each recorded OAuth sign-in
    elsewhere: list[str] = []  # the site's hosts that have the same paths, and environments of their own
    shells: dict[str, str | None] = {}  # by path: the recorded document that navigations there and below get, or none
    batches: dict[str, Batch] = {}  # by path
    batched_only: list[str] = []  # routes that no capture calls by themselves


class Operation(Part):
    """One behaviour of a route. A route may have several, tried in order."""

    route: str  # `POST /folders/{uid}`
    variant: str = ""  # the operation that a shared route is asked for, such as a GraphQL name
    name: str
    description: str = ""  # for people and agents; only an override gives one
    kind: Kind
    type: str | None = None
    withheld: str | None = None  # why it is not served from state; its recordings still are
    calls: int = 0
    evidence: list[str] = []
    against: list[str] = []
    find: list[Locator] = []
    when: Expression | None = None
    inputs: dict[str, Input] = {}
    guards: list[Guard] = []
    effects: list[Effect] = []
    listing: Listing | None = None
    reply: Reply | None = None
    reply_first: bool = False  # the reply shows the state before the effects, as a delete's does
    example: dict[str, Json] = {}  # a recorded call: `path`, `query`, `body` and `encoding`
    open: bool = False  # answered without credentials
    denied: Reply | None = None
    asked: dict[str, str] = {}  # request headers that choose among the application's answers, as they were recorded
    headers: Headers = Headers()  # of its successful answers, beside those in `http`
    corrected: bool = False  # overrides.yaml gives it, or adds to it

    @property
    def method(self) -> str:
        return self.route.partition(" ")[0]

    @property
    def path(self) -> str:
        return self.route.partition(" ")[2]

    @property
    def label(self) -> str:
        return f"{self.route} ({self.variant})" if self.variant else self.route


class Access(Part):
    """Who is calling. Every credential here is a stand-in."""

    caller: Expression | None = None  # when the call's credentials say nothing else
    credentials: dict[str, Expression | None] = {}  # each one that is accepted, and whose it is
    schemes: list[str] = []  # how they were sent: `authorization SCHEME`, `header NAME`, `cookie NAME`, `query NAME`
    hidden: bool = False  # the captures kept no credential values, so any is accepted
    denied: Reply | None = None


class Routing(Part):
    """What a route's template does not say."""

    deep: list[str] = []  # paths whose last parameter takes any number of segments
    either_slash: list[str] = []  # paths that answer alike with and without a slash at the end
    chosen_by: dict[str, list[str]] = {}  # for a route's label: the inputs that name one of its operations
    files: list[str] = []  # routes whose whole body is a file, whatever it looks like


class Source(Part):
    name: str
    entries: int
    used: int


class Model(Part):
    envbuild: int = FORMAT
    name: str
    origins: list[str] = []
    captures: list[Source] = []
    start: Literal["first", "last"] = "first"
    clock: float = 0  # seconds since the epoch at a reset
    aliases: dict[str, str] = {}  # a path prefix, and the one whose API it fronts
    routing: Routing = Routing()
    json_patch: bool = False  # the rules read a JSON Patch as the object of what it sets
    xml_namespaces: list[str] = []  # the rules read requests in these as data; "" is XML without one
    access: Access = Access()
    http: Http = Http()
    types: dict[str, EntityType] = {}
    operations: list[Operation] = []
    templates: dict[str, str] = {}  # they lie in `pages/`, not in the model's file
    warnings: list[dict[str, Json]] = []
