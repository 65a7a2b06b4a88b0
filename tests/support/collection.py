"""One REST collection whose key and derived fields a test chooses."""

from tests.support.application import Application, Reply, one, route

HELD = ["Harbour Lights", "Winter Plans", "Old Mill Road", "Quiet Garden Party", "North Tower", "Paper Boats"]
CREATED = ["Morning Tide Report", "Second Floor Keys", "Blue Kettle"]


class Folders(Application):
    """`make(application, sent)` gives a new folder. `held` are the titles, or bodies, of those there at the start."""

    def __init__(self, make, held=HELD, key="id"):
        self.make, self.key, self.rows, self.count = make, key, [], 10
        self.now = Application.now.replace(year=2025)
        for each in held:
            self.handle("POST", "/api/folders", each if isinstance(each, dict) else {"title": each}, {})
        self.now = Application.now

    @route("POST /api/folders")
    def create(self):
        self.count += 1
        self.rows.append(self.make(self, self.body))
        return Reply(201, dict(self.rows[-1]))

    @route("GET /api/folders")
    def index(self):
        return {"folders": list(self.rows), "total": len(self.rows)}

    @route("GET /api/folders/{key}")
    def show(self, key):
        return dict(one(self.rows, self.key, key, {"message": "folder not found"}))

    @route("PATCH /api/folders/{key}")
    def change(self, key):
        self.show(key)
        one(self.rows, self.key, key, None).update(self.body)
        return self.show(key)

    @route("DELETE /api/folders/{key}")
    def remove(self, key):
        self.rows.remove(self.show(key))
        return Reply(204)


def create(title, **more):
    return "POST /api/folders", {"title": title, **more}


def session(titles=CREATED, key="id"):
    """List, then create and read each title or body, then list again."""
    writes = [create(**each) if isinstance(each, dict) else create(each) for each in titles]
    calls = [call for write in writes for call in (write, f"GET /api/folders/<{key}>")]
    return ["GET /api/folders", *calls, "GET /api/folders"]


def plain(application, sent):
    return {"id": application.count, **sent}


def deriving(name, derive):
    """Folders with one more field, which is `derive(title)`."""
    return lambda application, sent: {**plain(application, sent), name: derive(sent["title"])}
