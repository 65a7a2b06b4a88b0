"""`/mcp` on the server: streamable HTTP without sessions, so that a header alone chooses the sandbox."""

from mcp.server.streamable_http_manager import StreamableHTTPSessionManager

from envbuild.environments.engine.replies import SOURCE
from envbuild.limits import MAX_REQUEST_BODY_BYTES
from envbuild.serving.http.asgi import Message, Receive, Send, request_of
from envbuild.serving.http.sandboxes import name_in
from envbuild.serving.http.service import Service
from envbuild.serving.mcp.server import Caller, Context, environment_server


class McpRoute:
    def __init__(self, service: Service, origin: str) -> None:
        self._service, self._origin = service, origin
        environment = service.sandboxes.default.environment
        self._server = environment_server(environment.model, self._caller, start=environment.start)

    async def __call__(self, scope: Message, receive: Receive, send: Send) -> None:
        async def send_with_source(message: Message) -> None:
            if message["type"] == "http.response.start":
                source = b"state" if message["status"] < 400 else b"withheld"
                message["headers"] = [*message.get("headers", ()), (SOURCE.encode(), source)]
                # The SDK calls some malformed messages an internal error.
                message["status"] = 400 if message["status"] == 500 else message["status"]
            await send(message)

        self._service.trust.require_no_foreign_page(request_of(scope).headers)
        # Nothing outlives a request, so each has a manager of its own and the server needs no lifespan.
        manager = StreamableHTTPSessionManager(
            self._server, json_response=True, stateless=True, max_request_body_size=MAX_REQUEST_BODY_BYTES
        )
        async with manager.run():
            await manager.handle_request(scope, receive, send_with_source)

    def _caller(self, context: Context) -> Caller:
        assert context.request is not None
        request = request_of(context.request.scope, self._origin)
        return self._service.sandboxes.get(name_in(dict(request.headers))), request.headers, request.origin
