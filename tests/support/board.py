"""A notice board whose users sign in."""

from typing import ClassVar

from tests.support.application import Application, Refused, Reply, route
from tests.support.recorder import Call

USERS = [{"id": 7, "username": "ines", "team": "harbour"}, {"id": 9, "username": "bruno", "team": "ferry"}]


class Board(Application):
    """Gives a bearer token at sign-in."""

    credential: ClassVar = {"authorization": "Bearer <access_token>"}
    refusal = 401

    def __init__(self):
        self.sessions = {}
        self.posts = [
            {"id": at + 1, "text": text, "author": USERS[at % 2], "owner_id": USERS[at % 2]["id"]}
            for at, text in enumerate(["Tide is out", "Boat is late", "Fog at noon"])
        ]

    def caller(self):
        sent = self.headers.get("authorization") or self.headers.get("cookie") or ""
        if sent[-32:] not in self.sessions:
            raise Refused(self.refusal, {"detail": "Sign in first"})
        return self.sessions[sent[-32:]]

    def welcome(self, token):
        return {"access_token": token, "token_type": "bearer"}

    @route("POST /auth/login")
    def sign_in(self):
        token = self.token()
        self.sessions[token] = next(each for each in USERS if each["username"] == self.body["username"])
        return self.welcome(token)

    @route("GET /health")
    def health(self):
        return {"status": "up"}

    @route("GET /me")
    def me(self):
        return self.caller()

    @route("GET /posts")
    def index(self):
        self.caller()
        return self.posts

    @route("POST /posts")
    def create(self):
        author = self.caller()
        self.posts.append({"id": len(self.posts) + 1, **self.body, "author": author, "owner_id": author["id"]})
        return Reply(201, self.posts[-1])


class CookieBoard(Board):
    credential: ClassVar = {"cookie": "<cookie>"}
    refusal = 403

    def welcome(self, token):
        return Reply(200, {"ok": True}, {"set-cookie": f"sessionid={token}; Path=/; HttpOnly"})


def credentials(name):
    return "POST /auth/login", {"username": name, "password": f"{name}-s3cret-Phrase"}


def visit(board, *texts):
    posts = [Call("POST /posts", {"text": text}, headers=board.credential) for text in texts]
    return [Call("GET /me", headers=board.credential), *posts, Call("GET /posts", headers=board.credential)]


def signed_in_session(board):
    return [credentials("ines"), *visit(board, "Nets are dry"), credentials("bruno"), *visit(board, "Gulls", "Rain")]
