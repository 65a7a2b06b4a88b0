"""Applications that keep files, the calls that send them, and twins that compare a download's bytes."""

import hashlib
from dataclasses import dataclass, replace
from urllib.parse import quote

from tests.support.application import ORIGIN, Application, Refused, Reply, one, route
from tests.support.recorder import Call
from tests.support.twins import Twins, learned

_MISSING = {"error": "not found"}


@dataclass(frozen=True)
class File:
    name: str
    type: str
    content: bytes


_FIRST = File("first.txt", "text/plain", b"never downloaded")


class Send(Call):
    """Its body is a `File`, or the fields of a form with files."""

    def encoded(self):
        if isinstance(self.body, File):
            return self.body.content, {"content-type": self.body.type}
        parts = []
        for name, held in self.body.items():
            for value in held if isinstance(held, list) else [held]:
                head = f'--fence\r\nContent-Disposition: form-data; name="{name}"'
                if isinstance(value, File):
                    head += f'; filename="{value.name}"\r\nContent-Type: {value.type}'
                parts += [head.encode(), b"", value.content if isinstance(value, File) else value.encode()]
        return b"\r\n".join([*parts, b"--fence--\r\n"]), {"content-type": "multipart/form-data; boundary=fence"}


class Follow(Call):
    """A GET of the address that the answers last gave under a name."""

    def filled(self, saved):
        return replace(self, line="GET " + saved.get(self.line, "/none").removeprefix(ORIGIN))


class FileTwins(Twins):
    def compare(self, written):
        handle, replies = self.application.handle, []
        self.application.handle = lambda *call: replies.append(handle(*call)) or replies[0]
        comparison = super().compare(written)
        del self.application.handle
        reply, answer = replies[0], comparison.answer
        comparison.call = Call(comparison.call.line)
        if isinstance(reply.body, bytes) and comparison.outcome == "agree":
            names = ("content-type", "content-disposition")
            comparison.expected = {"body": reply.body, **{name: reply.headers.get(name) for name in names}}
            comparison.actual = {"body": answer.body, **{name: answer.header(name) for name in names}}
            misses = [
                comparison.actual[name] for name, each in comparison.expected.items() if comparison.actual[name] != each
            ]
            comparison.outcome = "agree" if not misses else "withheld" if set(misses) == {None} else "wrong"
        return comparison


def file_twins(application, calls, **options):
    twins = learned(application, calls, **options).twins()
    return FileTwins(twins.application, twins.sandbox)


def served(file):
    told = {"content-type": file.type, "content-disposition": f'attachment; filename="{file.name}"'}
    return Reply(200, file.content, told)


class Archive(Application):
    """Documents with a file each. `address` is where a document says that its file is."""

    def __init__(self, address=None, held=(_FIRST,), store=lambda file: file):
        self.address, self.store, self.docs, self.files, self.last = address, store, [], {}, 9
        for file in held:
            self.add(file, f"The {file.name[::-1]}")

    def add(self, file, title="Untitled"):
        self.last += 1
        self.docs.append({"id": self.last, "title": title})
        return self.keep(self.docs[-1], file) if file else self.docs[-1]

    def keep(self, doc, file):
        file = self.files[doc["id"]] = self.store(file)
        doc |= {"filename": file.name, "size": len(file.content), "md5": hashlib.md5(file.content).hexdigest()}
        if self.address:
            doc["url"] = self.address.format(**doc, name=quote(file.name), token=self.token(16))
        return doc

    @route("GET /api/docs")
    def index(self):
        return self.docs

    @route("GET /api/docs/{id}")
    def read(self, key):
        return self.content(key) if "download" in self.query else self.show(key)

    def show(self, key):
        return one(self.docs, "id", key, _MISSING)

    @route("POST /api/docs")
    def create(self):
        if isinstance(self.body, File):
            return Reply(201, self.add(replace(self.body, name=self.query["name"])))
        if "files" in self.body:
            return Reply(201, [self.add(each) for each in self.body["files"]])
        return Reply(201, self.add(self.body.get("file"), self.body["title"]))

    @route("PATCH /api/docs/{id}")
    def edit(self, key):
        self.show(key)["title"] = self.body["title"]
        return self.keep(self.show(key), self.body["file"]) if "file" in self.body else self.show(key)

    @route("DELETE /api/docs/{id}")
    def delete(self, key):
        self.docs.remove(self.show(key))
        return Reply(204)

    @route("PUT /api/docs/{id}/content")
    def fill(self, key):
        self.keep(self.show(key), replace(self.body, name=self.show(key).get("filename", "content")))
        return Reply(204)

    @route("POST /api/docs/{id}/rotate")
    def rotate(self, key):
        file = self.files[self.show(key)["id"]]
        return self.keep(self.show(key), replace(file, content=file.content[::-1]))

    @route("GET /api/docs/{id}/content")
    def content(self, key):
        if self.show(key)["id"] not in self.files:
            raise Refused(404, {"error": "it has no file yet"})
        return served(self.files[int(key)])

    @route("GET /download")
    def download(self):
        return self.content(self.query["id"])

    @route("GET /media/{folder}/{name}")
    def media(self, folder, name):
        for doc in self.docs:
            if doc.get("url", f"/{doc['id']}/{quote(doc['filename'])}").endswith(f"/{folder}/{quote(name)}"):
                return served(self.files[doc["id"]])
        if folder == "theme":
            return served(File(name, "image/png", b"\x89PNG logo"))
        raise Refused(404, {"error": "no such file"})


class Shelf(Archive):
    """Its documents have covers too, and versions, the last of which is a document's file."""

    @route("POST /api/docs/{id}/cover")
    def set_cover(self, key):
        self.files[f"cover {key}"] = self.body["file"]
        self.show(key)["covered"] = True
        return self.show(key)

    @route("GET /api/docs/{id}/cover")
    def cover(self, key):
        return served(self.files[f"cover {key}"])

    @route("POST /api/docs/{id}/versions")
    def add_version(self, key):
        self.files[self.show(key)["id"]] = self.body["file"]
        return Reply(201, {"uuid": self.uuid(), "note": self.body["title"], "pending": True})


class Bucket(Application):
    """Files under the names that clients give them. With `tells`, a PUT answers with what it stored."""

    def __init__(self, tells=False, held=(), statuses=(201, 200)):
        self.tells, self.statuses, self.files = tells, statuses, {each.name: each for each in held}

    def described(self, name):
        content = self.files[name].content
        return {"name": name, "size": len(content), "sha256": hashlib.sha256(content).hexdigest()}

    def handle(self, method, target, body, headers):
        name = target.removeprefix("/files/")
        if target == "/files":
            return Reply(200, [self.described(each) for each in self.files])
        if method == "POST":
            self.files[name := f"{self.token(16)}/{body['file'].name}"] = body["file"]
            return Reply(201, {"url": f"/files/{name}"})
        if method == "PUT":
            status, self.files[name] = self.statuses[name in self.files], body
            return Reply(status, self.described(name) if self.tells else None)
        if name not in self.files:
            return Reply(404, _MISSING)
        if method == "DELETE":
            del self.files[name]
            return Reply(204)
        return Reply(200, self.files[name].content, {"content-type": self.files[name].type})
