"""A reward that is earned through learned forms."""

import envbuild
from envbuild.testing import Transport
from tests.support.lost_property import signed_in

TASK = """
instruction: Enter the dented tuba, found at the ticket hall, and move the tartan umbrella to platform two.
expect:
  created: [{type: item, fields: {name: Dented tuba, place_id: Ticket hall}}]
  changed: [{type: item, fields: {name: Tartan umbrella, place_id: Platform two}}]
"""


def test_forms_earn_a_task_that_outlasts_learning_again(folder, capture):
    (folder / "tasks").mkdir()
    (folder / "tasks/tuba.yaml").write_text(TASK)
    envbuild.learn([capture], folder.parent, name=folder.name)
    sandbox = envbuild.load(folder).sandbox(task="tuba", control=False)
    visitor, rewards = signed_in(Transport(sandbox)), []

    for address, fields in [
        ("/items/new", {"name": "Dented tuba", "notes": "Still in tune", "place_id": "3"}),
        ("/items/1/edit", {"place_id": "2"}),
        ("/items/2/edit", {"notes": "Nobody asked for this"}),
    ]:
        visitor.open(address)
        visitor.submit("Save", **fields)
        rewards.append(sandbox.reward()["reward"])

    assert rewards == [1 / 2, 1, 2 / 3]
