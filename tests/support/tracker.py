"""An issue tracker with related types, and a recorded session of it in four parts."""

from tests.support.application import Application, Refused, Reply, one, only, route


class Tracker(Application):
    """Every type counts from 1, so equal numbers never say that two things are the same."""

    def __init__(self):
        self.people = [{"id": at, "login": name} for at, name in enumerate(["ines", "bruno", "chidi"], 1)]
        self.labels = [{"id": at, "name": name} for at, name in enumerate(["bug", "chore", "design", "urgent"], 1)]
        self.projects, self.tickets, self.numbers, self.issued = [], [], {}, {"project": 0, "ticket": 0}
        for name in ("Lighthouse", "Ferry", "Boatyard"):
            self.handle(*["POST", "/projects"], {"name": name}, {})
        held = [
            (2, "Paint the hull", "chidi", [2]),
            (1, "Replace the lamp", "bruno", [1, 4]),
            (1, "Oil the gears", None, []),
        ]
        for project, subject, assignee, labels in [
            *held,
            (2, "Print timetables", "ines", [3]),
            (3, "Sweep up", None, [2]),
        ]:
            self.handle("POST", f"/projects/{project}/tickets", ticket(subject, assignee, labels), {})

    def project(self, key):
        return one(self.projects, "id", key, {"error": f"Project {key} does not exist"})

    def ticket(self, project, number):
        return one(self.tickets_of(self.project(project)), "number", number, {"error": f"No ticket #{number}"})

    def tickets_of(self, project):
        return [each for each in self.tickets if each["project"] is project]

    def project_view(self, project):
        return {**project, "ticketCount": len(self.tickets_of(project))}

    def ticket_view(self, ticket):
        labels = [dict(each) for each in self.labels if each["id"] in ticket["labels"]]
        return {**ticket, "project": dict(ticket["project"]), "labels": labels}

    @route("GET /people")
    def list_people(self):
        return self.people

    @route("GET /labels")
    def list_labels(self):
        return self.labels

    @route("PATCH /labels/{id}")
    def rename_label(self, key):
        label = one(self.labels, "id", key, {"error": "No such label"})
        label.update(self.body)
        return label

    @route("DELETE /labels/{id}")
    def delete_label(self, key):
        self.labels.remove(one(self.labels, "id", key, {"error": "No such label"}))
        return Reply(204)

    @route("GET /projects")
    def list_projects(self):
        return list(map(self.project_view, self.projects))

    @route("POST /projects")
    def create_project(self):
        if "name" not in self.body:
            raise Refused(422, {"errors": {"name": ["is required"]}})
        if any(each["name"] == self.body["name"] for each in self.projects):
            raise Refused(409, {"error": f"A project named '{self.body['name']}' already exists"})
        self.issued["project"] += 1
        self.projects.append({"id": self.issued["project"], "name": self.body["name"]})
        return Reply(201, self.project_view(self.projects[-1]), {"location": f"/projects/{self.issued['project']}"})

    @route("GET /projects/{id}")
    def show_project(self, key):
        return self.project_view(self.project(key))

    @route("PATCH /projects/{id}")
    def rename_project(self, key):
        self.project(key).update(self.body)
        return self.show_project(key)

    @route("DELETE /projects/{id}")
    def delete_project(self, key):
        project = self.project(key)
        self.projects.remove(project)
        self.tickets = [each for each in self.tickets if each["project"] is not project]
        return Reply(204)

    @route("GET /tickets")
    def all_tickets(self):
        return list(map(self.ticket_view, self.tickets))

    @route("GET /projects/{id}/tickets")
    def list_tickets(self, key):
        return list(map(self.ticket_view, self.tickets_of(self.project(key))))

    @route("POST /projects/{id}/tickets")
    def create_ticket(self, key):
        project, login = self.project(key), self.body.get("assignee")
        assignee = login and one(self.people, "login", login, {"error": f"Unknown user {login}"})
        self.issued["ticket"] += 1
        self.numbers[key] = self.numbers.get(key, 0) + 1
        made = {"id": self.issued["ticket"], "number": self.numbers[key], **only(self.body, "subject")}
        self.tickets.append({**made, "project": project, "assignee": assignee, "labels": list(self.body["labelIds"])})
        return Reply(201, self.ticket_view(self.tickets[-1]))

    @route("GET /projects/{id}/tickets/{number}")
    def show_ticket(self, key, number):
        return self.ticket_view(self.ticket(key, number))

    @route("DELETE /projects/{id}/tickets/{number}")
    def delete_ticket(self, key, number):
        self.tickets.remove(self.ticket(key, number))
        return Reply(204)

    @route("PUT /projects/{id}/tickets/{number}/labels/{label}")
    def attach(self, key, number, label):
        self.ticket(key, number)["labels"].append(int(label))
        return Reply(204)

    @route("DELETE /projects/{id}/tickets/{number}/labels/{label}")
    def detach(self, key, number, label):
        self.ticket(key, number)["labels"].remove(int(label))
        return Reply(204)


def ticket(subject, assignee=None, labels=()):
    return {"subject": subject, "labelIds": list(labels), **({"assignee": assignee} if assignee else {})}


LOOK = [
    "GET /people",
    "GET /labels",
    "GET /projects",
    "GET /tickets",
    "GET /projects/1/tickets",
    "GET /projects/2/tickets",
]
BUILD = [
    ("POST /projects", {"name": "Slipway"}),
    ("POST /projects", {"name": "Chandlery"}),
    ("POST /projects/4/tickets", ticket("Grease the rails", "bruno", [2, 3])),
    ("POST /projects/4/tickets", ticket("Order timber")),
    ("POST /projects/1/tickets", ticket("Clean the lens", "ines", [4])),
    ("POST /projects/5/tickets", ticket("Count the rope", "chidi", [1])),
    "GET /projects/4/tickets/2", "GET /projects/1/tickets/3",
    "GET /projects/4", "GET /projects/4/tickets", "GET /projects",
]  # fmt: skip
CHANGE = [
    ("PATCH /projects/4", {"name": "New Slipway"}), "GET /projects/4/tickets/1",
    ("PATCH /labels/3", {"name": "drawing"}), "GET /projects/2/tickets/2",
    "PUT /projects/4/tickets/2/labels/1", "GET /projects/4/tickets/2",
    "PUT /projects/2/tickets/1/labels/4", "GET /projects/2/tickets/1",
    "DELETE /projects/4/tickets/1/labels/2", "GET /projects/4/tickets/1",
    "DELETE /projects/1/tickets/1/labels/4", "GET /projects/1/tickets/1",
    "DELETE /projects/4/tickets/2", "GET /projects/4/tickets/2", "GET /projects/4",
    "DELETE /labels/1", "GET /labels", "GET /tickets",
    "DELETE /projects/4", "GET /projects/4", "GET /tickets", "GET /projects",
]  # fmt: skip
FAIL = [
    "GET /projects/77", "GET /projects/1/tickets/41", ("POST /projects", {}), ("POST /projects", {"name": "Ferry"}),
    ("POST /projects/1/tickets", ticket("Haunt the stairs", "nobody")),
]  # fmt: skip
