"""What the rule of a field costs, in bits. Names lower a cost; they never admit or forbid a rule."""

from envbuild.names import word_set

MARGIN = 0.75  # rules this close to the cheapest are its rivals
MOST_RIVALS = 4

# What is left unexplained.
WITHHOLDING = 4  # the leaf `unknown`
UNANSWERED = 1  # each call that it loses, beyond the information in the value
NOVELTY = {"link": 4, "word": 8, "text": 24}  # the information in a value that is seen for the first time

# Where a value comes from: by the name of its source, and what adds to that.
NAMED, RELATED, UNRELATED = 0, 3.5, 6
OTHER_SIDE = 1.5  # a write prefers a stored field, which held entities can check; a reply prefers what was sent
COMMON = 4  # a field of few values matches another by chance

# The size of each kind of rule, beside its sources.
CONSTANT, SEEN_ONCE, IMPLAUSIBLE = 1, 3, 10
STEP = 1  # a conversion, a spelling, a piece of a text, or a less usual variant
COMPOSED = 3
AMENDED = 3
COUNTED = 5
CHOICE = 0.5

# A condition, and what it has to beat: that the examples fell on its two sides by chance.
AKIN, ABOUT_THE_CALL, ANY_CONDITION = 0, 2, 3
LIFECYCLE = 1  # off a condition on a status
CHANCE = 1.5

# Priors of a whole rule, which its branches do not add up.
READS_ITS_INPUT = 8  # an input that is named like the field is meant for it
KEPT = 4.5  # a change needs a cause
POOLED = 1  # another write of the type follows the rule
HELD = 2.5  # the entities that were there before follow it too

COUNTS_CHANGES = word_set("revision rev version count generation seq edit serial")
POSITIONS = word_set("position order index number rank")
SORT_KEYS = ("name", "title", "position", "key")  # what a list inside an entity may be kept in order of
