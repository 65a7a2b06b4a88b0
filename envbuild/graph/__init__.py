"""The transaction graph: which answer supplied each value that a later request sent."""

from envbuild.graph.build import TransactionGraph, build_graph, transaction_node
from envbuild.graph.flows import key_flows, value_flows

__all__ = ["TransactionGraph", "build_graph", "key_flows", "transaction_node", "value_flows"]
