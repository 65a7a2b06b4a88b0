"""An environment as one GraphML graph: its types, its operations, and the recorded calls with their values."""

import io
import re
from pathlib import Path

import networkx as nx

from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.storage.confinement import inside
from envbuild.environments.storage.files import FLOWS, read_json
from envbuild.errors import EnvbuildError
from envbuild.jsontypes import Json, JsonObject
from envbuild.serving.interface.inputs import is_served

_NOT_XML = re.compile("[^\t\n\r\x20-\ud7ff\ue000-\ufffd\U00010000-\U0010ffff]")


def graphml_document(environment: Environment) -> bytes:
    graph = _Graph(environment)
    graph.add_model()
    if environment.path and (path := inside(environment.path, FLOWS)).is_file():
        try:
            graph.add_flows(_flows(path))
        except (LookupError, TypeError, AttributeError):
            raise EnvbuildError(f"cannot read {path}: a flow is incomplete", "run `envbuild learn` again") from None
    written = io.BytesIO()
    nx.write_graphml_xml(graph.graph, written, named_key_ids=False)
    return written.getvalue()


def _flows(path: Path) -> list[JsonObject]:
    flows = read_json(path)["flows"] or []
    return list(flows.get("flows", []) if isinstance(flows, dict) else flows)


def _xml(value: Json) -> Json:
    return _NOT_XML.sub("\ufffd", value) if isinstance(value, str) else value


class _Graph:
    def __init__(self, environment: Environment) -> None:
        self._environment = environment
        self.graph: nx.MultiDiGraph[str] = nx.MultiDiGraph(name=_xml(environment.name))
        self._edges = 0

    def add_model(self) -> None:
        model = self._environment.model
        for name, entity_type in model.types.items():
            held = len(self._environment.start.layer.members(name))
            self._node("type", name, name, keys=", ".join(entity_type.keys), entities=held)
        for name, entity_type in model.types.items():
            for field_name, field in entity_type.fields.items():
                if field.link:
                    self._edge(f"type:{name}", f"type:{field.link}", "links", field_name)
        for each in model.operations:
            node = self._node("operation", each.name, each.label, served=is_served(each), calls=each.calls)
            uses = [(f"{effect.do}s", effect.type) for effect in each.effects]
            uses += [("reads", locator.type) for locator in each.find]
            uses += [("lists", each.type)] if each.listing and each.type else []
            for kind, type_name in dict.fromkeys(uses):
                self._edge(node, f"type:{type_name}", kind, kind)

    def add_flows(self, flows: list[JsonObject]) -> None:
        for number, flow in enumerate(flows):
            producer = flow["producer"]
            value = self._node("value", str(number), str(flow.get("value", producer["name"])))
            self._edge(self._transaction(producer), value, "produces", f"{producer['part']} {producer['name']}")
            for consumer in flow["consumers"]:
                self._edge(value, self._transaction(consumer), "feeds", f"{consumer['part']} {consumer['name']}")

    def _transaction(self, end: JsonObject) -> str:
        cited, path = f"{end['capture']}#{end['entry']}", end.get("path", "")
        if (node := _xml(f"transaction:{cited}")) not in self.graph:
            self._node("transaction", cited, f"{end['method']} {path}".strip(), status=int(end["status"]))
            for operation in self._environment.engine.router.match(end["method"], path.split("/")[1:], "")[0][:1]:
                self._edge(node, f"operation:{operation.name}", "calls", "calls")
        return str(node)

    def _node(self, kind: str, name: str, label: str, **facts: Json) -> str:
        node = str(_xml(f"{kind}:{name}"))
        self.graph.add_node(node, kind=kind, label=_xml(label), **{key: _xml(value) for key, value in facts.items()})
        return node

    def _edge(self, source: str, target: str, kind: str, label: str) -> None:
        self._edges += 1  # An edge's id must be unique in the whole file.
        self.graph.add_edge(_xml(source), _xml(target), key=f"e{self._edges}", kind=kind, label=_xml(label))
