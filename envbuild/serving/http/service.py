"""All that a served environment does with a request, without sockets. The server and the test clients share it."""

from envbuild.codecs.compression import TooLargeError, decompress
from envbuild.environments.engine.http.navigation import is_navigation
from envbuild.environments.engine.messages import Answer, Refusal, Request
from envbuild.environments.engine.replies import refused
from envbuild.environments.engine.sandbox import Sandbox
from envbuild.limits import MAX_REQUEST_BODY_BYTES, MAX_STATE_BYTES, in_mib
from envbuild.serving.http import browsers
from envbuild.serving.http.answers import Rejected
from envbuild.serving.http.control import PREFIX, control
from envbuild.serving.http.sandboxes import Sandboxes, name_in
from envbuild.serving.http.trust import Trust
from envbuild.serving.http.withheld_page import as_page

_OPEN_TO_ALL = ("access-control-allow-origin", "*")
_BODILESS = (204, 205, 304)


class Service:
    def __init__(self, sandboxes: Sandboxes, trust: Trust) -> None:
        self.sandboxes = sandboxes
        self.trust = trust

    @classmethod
    def in_process(cls, sandbox: Sandbox) -> "Service":
        """For a caller in this process, who needs no token whatever host it names."""
        return cls(Sandboxes(sandbox), Trust(origins=frozenset("*"), controlling=frozenset("*")))

    def respond(self, request: Request, sent: dict[str, str] | None = None) -> tuple[Answer, float]:
        """The answer, and the seconds by which a fault delays it. `sent` is its headers, if they are at hand."""
        sent = sent or dict(request.headers)
        page = sent.get("origin")
        allowed = page is not None and (page == request.origin or self._allows(page, request))
        if page and allowed and request.method == "OPTIONS" and "access-control-request-method" in sent:
            return browsers.preflight(page, sent), 0
        try:
            answer, delay = self._routed(request, sent)
        except Rejected as rejection:
            answer, delay = rejection.answer(), 0
        if not 200 <= answer.status <= 599:
            odd = Refusal(f"the recorded status, {answer.status}, cannot be served")
            answer = refused(odd, request.method, request.target.partition("?")[0])
        if answer.status == 501 and answer.source == "withheld" and is_navigation(sent):
            answer = as_page(answer)
        headers = browsers.relocated(answer.headers, request.origin.startswith("https"))
        if allowed or (page is not None and _OPEN_TO_ALL not in headers):
            headers = browsers.with_cors(headers, page if allowed else None)
        answer.headers = headers
        if answer.status in _BODILESS:
            answer.body = b""
        return answer, delay

    def _allows(self, page: str, request: Request) -> bool:
        is_control = request.target.startswith(PREFIX)
        return self.trust.allows_control_from(page) if is_control else self.trust.allows_origin(page)

    def _routed(self, request: Request, sent: dict[str, str]) -> tuple[Answer, float]:
        name = name_in(sent)
        is_control = request.target.startswith(PREFIX)
        if is_control:
            self.trust.require_control(request.headers)
        if request.body:
            limit = MAX_STATE_BYTES if is_control else MAX_REQUEST_BODY_BYTES
            if len(request.body) > limit:
                raise too_large(limit)
            if "content-encoding" in sent:
                request.body = _plain(request.body, sent["content-encoding"], limit)
        if is_control:
            return control(self.sandboxes, name, request), 0
        sandbox = self.sandboxes.get(name)
        answer, delay = sandbox.respond(request)
        if answer.withheld:
            answer.headers += (sandbox.environment.front.settler.header(answer),)
        return answer, delay


def too_large(limit: int) -> Rejected:
    return Rejected(413, f"the body is larger than {in_mib(limit)}", "send a smaller one")


def _plain(body: bytes, coding: str, limit: int) -> bytes:
    try:
        plain = decompress(body, coding, limit)
    except TooLargeError:
        raise too_large(limit) from None
    if plain is None:
        raise Rejected(400, "the body is not coded as Content-Encoding says", "use gzip, deflate, br, zstd or none")
    return plain
