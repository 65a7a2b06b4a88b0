"""Put a service together with its MCP and AgentEnv routes. Their libraries load on first use, not at start-up."""

from functools import cached_property
from typing import TYPE_CHECKING

from envbuild.serving.http.asgi import Application, Handler, Message, Receive, Send
from envbuild.serving.http.control import PREFIX
from envbuild.serving.http.service import Service

if TYPE_CHECKING:
    from envbuild.serving.http.agentenv import AgentEnvRoutes
    from envbuild.serving.mcp.http import McpRoute


def application(service: Service, *, origin: str = "", card_name: str = "", downloads: bool = False) -> Application:
    """`card_name` and `downloads` are the options of `AgentEnvRoutes`."""
    routes = _LazyRoutes(service, origin, card_name, downloads)
    own = {operation.route for operation in service.sandboxes.default.environment.model.operations}
    mounts: dict[str, Handler] = {f"{PREFIX}mcp": routes.mcp}
    for method, path, handler in (
        ("POST", "/mcp", routes.mcp),
        ("POST", "/agentenv", routes.data_plane),
        ("GET", "/.well-known/agent-env.json", routes.card),
    ):
        if f"{method} {path}" not in own:  # An application's own route of that name comes first.
            mounts[path] = handler
    return Application(service, mounts, origin)


class _LazyRoutes:
    def __init__(self, service: Service, origin: str, card_name: str, downloads: bool) -> None:
        self._service, self._origin, self._card_name, self._downloads = service, origin, card_name, downloads

    @cached_property
    def _mcp(self) -> "McpRoute":
        from envbuild.serving.mcp.http import McpRoute

        return McpRoute(self._service, self._origin)

    @cached_property
    def _agentenv(self) -> "AgentEnvRoutes":
        from envbuild.serving.http.agentenv import AgentEnvRoutes

        return AgentEnvRoutes(self._service, self._card_name, self._downloads)

    async def mcp(self, scope: Message, receive: Receive, send: Send) -> None:
        await self._mcp(scope, receive, send)

    async def card(self, scope: Message, receive: Receive, send: Send) -> None:
        await self._agentenv.card(scope, send)

    async def data_plane(self, scope: Message, receive: Receive, send: Send) -> None:
        await self._agentenv.data_plane(scope, receive, send)
