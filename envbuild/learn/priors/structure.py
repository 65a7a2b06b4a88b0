"""What names and shapes suggest about routes, keys and what a call does. Costs are in bits."""

import re

from envbuild.environments.topics import CREATE_WORDS, DELETE_WORDS, READ_WORDS
from envbuild.jsontypes import Json
from envbuild.names import word_set, words_as_written

UPDATE_WORDS = word_set("update edit set save rename patch modify change")
_INTENTS = {"create": CREATE_WORDS, "delete": DELETE_WORDS, "update": UPDATE_WORDS, "read": READ_WORDS - {"all"}}
_CALL_NAME = re.compile(r"[A-Za-z][\w.:#/+-]{1,79}")

# Inputs that name the operation.
CHOOSERS = frozenset(
    f"{root}.{name}" for root in ("query", "body") for name in ("method", "op", "operation", "cmd", "command", "Action")
)
CHOOSING_HEADERS = ("target", "action", "method", "operation")
CHOOSER = 3.0  # to take an input of another name for one
UNLIKE_CALLS = 4.0  # to leave two calls that do different things on one route
NEEDLESS_SPLIT = 3.0  # to part two calls that do the same

# Ids. Each list whose rows a field tells apart earns one bit more.
KEY = 5.0  # to take a field for the id
PLAIN_ID = 12.0  # it is called `id`; a little less for `uuid` and the like
OWN_ID = 9.5  # it is called after its objects, as `book_id` is
OTHER_ID = 2.5  # it is called after nothing that the application has routes for
FOREIGN_ID = 1.5  # a cost: it is called after something else
SENT_BACK = 2.0  # calls send its values
FIRST_MEMBER = 1.0

# Which key an input names. The values that the key is seen to have earn their stake.
REFERENCE = 4.0
NAMED_FOR_TYPE = 3.5
IS_A_KEY = 0.6
SMALL_NUMBER, WORD, DISTINCTIVE = 0.5, 4.5, 8.0  # the stakes of values, by how rarely chance would match them

# Links. Each value that the target is seen to have earns one bit.
LINK = 0.5
ADDRESS_FIELDS = ("url", "html_url", "web_url", "href", "@id")
PEOPLE = ("user", "account", "person", "member", "me", "author")

# Paths, and answers that fail under a status of success.
VERSION_HOLDERS = ("api", "rest", "v", "version")
FILE_TYPES = ("json", "xml", "html", "csv", "yaml", "atom")
ERROR_MEMBERS = ("errors", "error", "userErrors", "errorCode", "error_code")
RESULT_MEMBERS = ("data", "result")
RESOURCE_MEMBERS = frozenset({"type", "id", "attributes", "relationships", "links", "meta"})  # JSON:API's
SIGN_IN = re.compile(r"log[_-]?[io]n|sign|session|auth(?!or)|token|jwt", re.IGNORECASE)
ACCOUNT_WORDS = word_set("register signup up change reset")  # these send a password too

# Parameters that switch the view.
SWITCH_WORDS = word_set("context expand include view embed with populate format select verbose depth")
SIDELOADS = word_set("included includes linked _embedded")

# What a write does. Each call that bears a meaning out earns its stake.
CALL = 3.0
MEANINGS = {"update": -1.0, "create": 1.0, "delete": 1.5, "read": 3.0}
METHODS = {"PATCH": "update", "DELETE": "delete"}
SAYS_SO = 3.0  # its verb, method or status; a verb for another meaning costs as much
ASKS_TO_DELETE = 6.0
ELSEWHERE = 3.0  # its route is named for something else than the meaning is about
BORNE_OUT = 2.5  # by the route's calls with other inputs
NAMED_IN_BODY = 5.5  # to take an input for the key of the subject
NAMING_HINT = 3.0  # each of: the input is named like the key, the route like the type, and a read takes that input
RIVAL = 2.0  # how close the next meaning must be for replay to try it


def is_called(name: str, noun: str) -> bool:
    """`group` for `host_group` and for `hostgroup`."""
    return set(name.split("_")) <= set(noun.split("_")) or (len(name) > 3 and noun.replace("_", "").endswith(name))


def may_name_a_call(value: Json) -> bool:
    return type(value) is str and bool(_CALL_NAME.fullmatch(value))


def intent_of(name: str) -> str:
    """`create` for `addTask` or `host.create`; empty if the name has no verb, or several."""
    said = words_as_written(name)
    intents = [intent for intent, verbs in _INTENTS.items() if not verbs.isdisjoint(said)]
    return intents[0] if len(intents) == 1 else ""
