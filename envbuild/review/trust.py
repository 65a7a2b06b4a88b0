"""The fields that are served on little evidence, which a reviewer should look at first."""

from envbuild.environments.openness import is_assumed, tied_rivals
from envbuild.environments.survey import FieldEntry, Survey
from envbuild.review.citations import borrowed

DOUBTS = {
    "contradicted": "that a recorded answer speaks against",
    "tied": "with a rival that fits as well",
    "thin": "that rests on one example",
    "borrowed": "with evidence from another route",
    "assumed": "that is assumed, with no evidence",
}


def doubts_of(survey: Survey, entry: FieldEntry) -> list[str]:
    """Those that hold for a learned rule of the field. A withheld rule gives no answer to doubt."""
    found = set()
    for placed in entry.live_rules:
        rule = placed.rule
        if placed.status != "withheld" and not rule.corrected:
            holds = {
                "contradicted": rule.against,
                "tied": tied_rivals(rule.rule),
                "thin": rule.support == 1,
                "borrowed": borrowed(survey.environment, placed.operation, rule.evidence),
                "assumed": is_assumed(rule),
            }
            found |= {name for name, so in holds.items() if so}
    return [name for name in DOUBTS if name in found]
