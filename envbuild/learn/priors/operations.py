"""What is likely of an operation before its calls are seen. Costs are in bits."""

import re

from envbuild.jsontypes import Json
from envbuild.learn.priors.names import is_word
from envbuild.names import word_set, words

# Each kind of condition under which a call may be refused: its cost, and the words in which errors speak of it.
CONDITIONS = {
    "is required": (5, r"requir|missing|blank|mandatory|empty|null|must|provide|expect"),
    "must come too": (5, r"requir|missing|both|together|provide"),
    "is empty": (2, r"requir|missing|blank|empty|short|length"),
    "has the wrong type": (3, r"type|valid\b|must be|expect|null"),
    "is malformed": (4, r"valid\b|format|pattern|match"),
    "has characters that are not allowed": (6, r"valid\b|character|alpha|letter|contain"),
    "is not allowed": (5, r"valid\b|one of|choice|allowed|enum|known|support|included|should be"),
    "is too small": (5, r"least|min|short|greater|positive|negative|range|between|valid\b"),
    "is too large": (6, r"most|max|long|less|exceed|more than|range|between|large"),
    "is out of order": (7, r"before|after|greater|less|later|earlier"),
    "is not expected": (5, r"unknown|unexpected|unrecogni|additional|not allowed|not permitted|read.?only"),
    "is taken": (5, r"exist|unique|duplicate|taken|conflict|in use|already|^409"),
    "names nothing": (3, r"exist|found|unknown|valid\b|^404"),
    "belongs elsewhere": (5, r"exist|found|valid\b|belong|included|same"),
    "is out of date": (4, r"conflict|stale|version|revision|modified|changed|^409|^412"),
    "cannot be changed": (6, r"immutable|read.?only|chang|modif|current"),
    "already has that key": (3, r"exist|already|chang"),
    "still refers to it": (4, r"in use|used|associated|empty|depend|refer|has|^409"),
    "is in the wrong state": (6, r"already|state|status|cannot be|can't be|only|^409|^410"),
    "was refused once": (6, r"^$"),  # no explanation: such a call is withheld
}
# How an answer says that something is not there; GraphQL does so with a null and no error.
NOT_FOUND = r"(?is)^404|^410|^200(?!.*error)|not.?found|not exist|n't exist|no such|unknown|missing"
CUED = 3  # off the cost, if the error speaks of that kind of condition
MENTIONED = 3  # and if it names the input or quotes its value
NAMED = 2  # and if the field is named like those that such conditions are usually about
UNUSUAL = 2  # onto the cost, for a variant that few applications have
MARGIN = 1.5  # conditions this close to the cheapest are its rivals
SUSPECTED = 4  # up to this cost, a condition that no call put to the test withholds the calls that meet it

STATE_WORDS = word_set("status state stage phase deleted archived locked default protected")
# The forms that applications check texts for: an email address, a URL, a colour, a date and a number.
TEXT_FORMS = (
    r"[^@\s]+@[^@\s]+\.[^@\s]+",
    r"[a-z][a-z0-9+]*://\S+",
    r"#?(?:[0-9a-fA-F]{3}){1,2}",
    r"\d{4}-\d\d-\d\d.*",
    r"-?[0-9.]+",
)
CHOICES = r"(?i)choice|one of|enum|in the list"  # an error in these words shows that the values are few
LISTS_ALL_IT_ALLOWS = r"only|alpha|letters"  # an error in these words refuses every other character alike
FAR = 100  # a number or a length this many times the largest that was seen is not vouched for
USUAL_LONGEST_TEXT = 255  # what a database column most often holds

# What the calls that get the same refusal have in common, with the cost of assuming so. Below zero it needs no proof.
SHARED_MISSING = {("type", "role"): -0.5, ("type",): -0.25, ("method", "role"): 1, (): 1}
SHARED_CHECKS: dict[tuple[str, ...], float] = {("type", "field"): 1, ("method", "role"): 1}
MISWORDED = 2  # what one wrong prediction of a refusal's words costs beyond no prediction

# What a call may do to a field of another entity. A call that bears a rule out earns 1.
STEP = 0.25  # the time of the call, one more or less, or the call's own entity added or removed
COPY = 0.75  # a flag, or a field of the call's own entity under the same name
ANY_VALUE = 1.25  # a word, or a field of another name: one call does not show that
ONLY_IF_SENT = 0.5  # on top, for a rule that acts only when some input is sent

ACKNOWLEDGEMENTS = word_set("1 true ok success")  # all that some writes answer
# The headers of an answer that say something about the state.
LEARNED_HEADERS = r"location|content-range|x-(?!rate).*(total|count|pages?|page-size|per-page).*|total.*|www-auth.*"
# An answer that is named so sums up others, so any write may make its recording stale.
SUMMARY = re.compile(r"(?i)count|total|stat(?!ic|us)|summary|search|recent|activit|histor|feed|overview|report")


def names_a_state(name: str) -> bool:
    return not STATE_WORDS.isdisjoint(words(name))


def is_state(value: Json) -> bool:
    """Whether a value could be a stage of a life cycle, such as `true` or `in progress`."""
    return type(value) is bool or (type(value) is str and is_word(value.replace(" ", "_", 1)))
