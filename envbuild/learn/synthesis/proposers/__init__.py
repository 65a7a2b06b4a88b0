"""One file for each kind of rule. A proposer suggests rules with their sizes; it never judges them."""

from envbuild.learn.synthesis.proposers import (
    aggregates,
    amendments,
    choices,
    clock,
    composition,
    constants,
    copies,
    encodings,
    exceptions,
    kept,
    lookups,
    parts,
    references,
    sent,
    sequences,
    spelling,
    tokens,
)
from envbuild.learn.synthesis.proposers.protocol import Proposer

# By the work that they take. A later group is asked only if it could still beat the best rule so far.
AT_HAND: list[Proposer] = [
    kept.propose,
    sent.propose_named,
    clock.propose,
    sequences.propose,
    copies.propose,
    references.propose,
    aggregates.propose,
    constants.propose,
]
SEARCHED: list[Proposer] = [
    sent.propose_others,
    spelling.propose,
    parts.propose,
    composition.propose,
    amendments.propose,
    encodings.propose,
    tokens.propose,
]
SPLITTING: list[Proposer] = [lookups.propose, choices.propose, exceptions.propose]
