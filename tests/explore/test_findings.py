from envbuild.explore.findings import Findings
from envbuild.explore.subject import Subject


def test_a_gap_is_not_settled_by_losing_its_operation_or_by_another_name(scene):
    environment = Subject([scene.capture], scene.server.url).learn().environment
    first = Findings(environment, ())
    assert len(first.open()) > 10

    for operation in environment.model.operations:
        operation.route = operation.route.replace("{bed}", "{id}")
    assert first.settled_in(Findings(environment, ())) == []

    for operation in environment.model.operations:
        operation.withheld = "a recorded answer contradicts it"
    assert [each for each in first.settled_in(Findings(environment, ())) if each.startswith(("POST", "PATCH"))] == []
