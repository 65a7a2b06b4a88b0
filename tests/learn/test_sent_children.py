"""A create that is sent its children, as an order is sent its lines."""

import pytest

from tests.support.application import Application, Reply, one, route
from tests.support.twins import learned


class Orders(Application):
    def __init__(self, pointing_back):
        self.orders, self.last_line, self.pointing_back = [], 500, pointing_back
        for customer, articles in [("Ada Marsh", ["rope", "tar"]), ("Ben Holt", ["sail"]), ("Cy Vane", ["oar", "pin"])]:
            self.add(**order(customer, *articles)[1])

    def add(self, customer, lines):
        made = {"id": 31 + len(self.orders), "customer": customer, "lines": []}
        for line in lines:
            self.last_line += 1
            made["lines"].append(
                {"id": self.last_line, **line} | ({"order_id": made["id"]} if self.pointing_back else {})
            )
        self.orders.append(made)
        return made

    @route("POST /orders")
    def create(self):
        return Reply(201, self.add(**self.body))

    @route("GET /orders")
    def index(self):
        return self.orders

    @route("GET /orders/{id}")
    def show(self, key):
        return one(self.orders, "id", key, {"error": "no such order"})

    @route("GET /lines/{id}")
    def line(self, key):
        return one([line for each in self.orders for line in each["lines"]], "id", key, {"error": "no such line"})


def order(customer, *articles):
    lines = [{"article": article, "quantity": 10 + len(article)} for article in articles]
    return "POST /orders", {"customer": customer, "lines": lines}


@pytest.mark.parametrize("reads", [["GET /lines/501", "GET /lines/503"], []], ids=["own route", "only embedded"])
@pytest.mark.parametrize("pointing_back", [True, False])
def test_a_create_makes_the_children_that_it_is_sent(pointing_back, reads):
    creates = [
        order("Di Crewe", "anchor", "chain"),
        order("Ed Pike", "flag"),
        order("Flo Reed", "net", "hooks", "bait"),
    ]
    calls = ["GET /orders", *reads, *creates, "GET /orders/34", "GET /orders"]
    twins = learned(Orders(pointing_back), calls).twins()
    twins.agree(order("Gus Lamb", "compass", "map"), "GET /orders/34", order("Hal Orr", "lamp"))
    twins.agree("GET /orders", *(["GET /lines/507"] if reads else []))
