"""The judge refutes, ranks by cost, and keeps close rivals."""

from envbuild.learn.synthesis.solve import best, close, solve
from envbuild.learn.synthesis.task import Proposal, Task

SEEN = [(1, 2), (2, 4), (3, 6)]
RULES = {
    "double": lambda number: 2 * number,
    "table": {1: 2, 2: 4, 3: 6}.get,
    "first only": {1: 2}.get,
    "nearly": lambda number: min(2 * number, 5),
}


def task(costs, **options):
    def verdict(rule, example):
        given = RULES[rule](example[0])
        return None if given is None else given == example[1]

    return Task(SEEN, [Proposal(rule, cost) for rule, cost in costs.items()], verdict, **options)


def test_one_contradiction_refutes_the_cheapest_rule():
    assert [each.rule for each in solve(task({"nearly": 0, "table": 9, "double": 3}))] == ["double", "table"]


def test_an_example_left_unknown_costs_its_stake():
    costs = {"first only": 0, "double": 3}
    assert best(task(costs)) == "first only"
    assert best(task(costs, stake=lambda example: 2)) == "double"


def test_a_contradiction_may_be_given_a_price():
    (candidate,) = solve(task({"nearly": 0}, miss=4))
    assert (candidate.contradicted, candidate.cost) == ({(3, 6)}, 5)


def test_only_rivals_within_the_margin_stay():
    candidates = solve(task({"double": 3, "table": 3.5, "first only": 3}))
    assert [each.rule for each in close(candidates, 1)] == ["double", "table"]
