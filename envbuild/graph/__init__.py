"""The transaction graph: which answer supplied each value that a later request sent."""

from envbuild.graph.build import TransactionGraph, build_graph, transaction_node
from envbuild.graph.flows import value_flows

__all__ = ["TransactionGraph", "build_graph", "transaction_node", "value_flows"]
