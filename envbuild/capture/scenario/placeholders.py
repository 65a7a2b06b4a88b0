"""Where `{saved:name}` may stand."""

import re

from envbuild.capture.scenario.fields import ID_PATTERN

PLACEHOLDER = re.compile(rf"\{{saved:({ID_PATTERN})\}}")
# A URL that has been through a parser spells the braces, and perhaps the colon, with percent signs.
URL_PLACEHOLDER = re.compile(rf"(?:\{{|%7[Bb])saved(?::|%3[Aa])({ID_PATTERN})(?:\}}|%7[Dd])")
