"""Says how often guesses are right: sends each probe to a guessing sandbox, and judges it as `envbuild verify` does.

    python benchmarks/guesses.py [-v] [--learned FOLDER]... APP...

APP is a folder with captures/ and probes/, as in datasets/. A probe is a HAR, or JSON with `steps` and their `runs`.
Only the guesses are counted. One that misses because of an earlier miss counts as wrong.
"""

import argparse
import json
import re
import tempfile
from collections import Counter
from pathlib import Path
from urllib.parse import quote, unquote, urlencode

import envbuild
from envbuild import pointers
from envbuild.environments.verify.replay import Session
from envbuild.review.verification import verify

SAVED = re.compile(r"\{saved:(\w+)\}")


def filled(value, saved):
    if isinstance(value, dict):
        return {name: filled(member, saved) for name, member in value.items()}
    if isinstance(value, list):
        return [filled(item, saved) for item in value]
    if not isinstance(value, str):
        return value
    return saved[whole[1]] if (whole := SAVED.fullmatch(value)) else SAVED.sub(lambda at: str(saved[at[1]]), value)


def saved_from(where, run):
    where = {"pointer": where} if isinstance(where, str) else where
    value = (
        run["headers"][where["header"].lower()]
        if "header" in where
        else pointers.resolve(run["json"], where["pointer"])
    )
    value = re.search(where["regex"], str(value))[1] if "regex" in where else value
    return int(value) if "regex" in where and value.isdigit() else value


def as_har(probe):
    """The first real run of a probe's steps."""
    saved, entries = dict.fromkeys(probe["given_values"], "probe-value"), []
    for step in probe["steps"]:
        run, path = (
            step["runs"][0],
            filled(step["path"], {name: quote(str(each), safe="") for name, each in saved.items()}),
        )
        sent = {"accept": "application/json", **dict.fromkeys(probe["credential_headers"], "probe-credential")}
        sent = {name.lower(): value for name, value in (sent | filled(step.get("headers", {}), saved)).items()}
        request = {"method": step["method"], "url": probe["origin"] + path, "headers": listed(sent)}
        if "json" in step:
            request["postData"] = {"mimeType": "application/json", "text": json.dumps(filled(step["json"], saved))}
        elif "form" in step:
            text = urlencode(filled(step["form"], saved), doseq=True)
            request["postData"] = {"mimeType": "application/x-www-form-urlencoded", "text": text}
        text = json.dumps(run["json"]) if "json" in run else run.get("text", "")
        content = {"mimeType": run["headers"].get("content-type", ""), "text": text}
        response = {"status": run["status"], "headers": listed(run["headers"]), "content": content}
        entries.append({"startedDateTime": probe["recorded"], "request": request, "response": response})
        saved |= {name: saved_from(where, run) for name, where in step.get("save", {}).items()}
    return json.dumps({"log": {"version": "1.2", "entries": entries}})


def listed(headers):
    return [{"name": name, "value": str(value)} for name, value in headers.items()]


class Guessing(envbuild.Sandbox):
    """Keeps what its latest answer guessed."""

    guessed = ()

    def respond(self, request, call=None):
        answer, delay = super().respond(request, call)
        self.guessed = [unquote(each) for each in (answer.header("x-envbuild-guessed") or "").split(",") if each]
        return answer, delay


def judged(environment, probe):
    """Each call's verdict, with the pointers that its answer named as guessed."""
    calls = [each.transaction for each in verify(environment, [probe], by_rule=True).verdicts]
    sandbox = Guessing(environment, guess=True)
    session = Session(environment, min(each.started for each in calls), sandbox=sandbox)
    for call in calls:
        sandbox.guessed = ()
        yield session.judge(call), sandbox.guessed


def scores(verdict, guessed):
    """A call is right if its status and all its values are; a field if nothing differs at, in or around it."""
    missed = [f"{each.pointer}/" for each in verdict.differences if each.what != "withheld"]
    if guessed == ["/*"]:
        yield "calls", "", not missed
        yield "statuses", "", "/status/" not in missed
        return
    for pointer in guessed:
        place = f"/body{pointer}/"
        yield (
            "fields",
            pointer,
            not any(at == "/status/" or at.startswith(place) or place.startswith(at) for at in missed),
        )


def measure(app, learned, scratch, verbose):
    if not (folder := next((each / app.name for each in learned if (each / app.name).is_dir()), None)):
        envbuild.learn(app / "captures", scratch, app.name)
    environment, counts = envbuild.load(folder or scratch / app.name), Counter()
    for probe in sorted(app.glob("probes/*")):
        har = scratch / f"{probe.stem}.har" if probe.suffix == ".json" else probe
        if har is not probe:
            har.write_text(as_har(json.loads(probe.read_text())))
        for verdict, guessed in judged(environment, har):
            for kind, pointer, right in scores(verdict, guessed):
                counts.update({kind: 1, f"right {kind}": right})
                if verbose and not right and kind != "statuses":
                    call = verdict.transaction
                    print(f"  wrong: {call.cite} {call.method} {call.path} {pointer or verdict.differences[0].pointer}")
    return counts


def row(name, counts):
    shares = (f"{counts[f'right {kind}']:>8} of {counts[kind]:<5}" for kind in ("fields", "calls", "statuses"))
    return f"{name:<14}{''.join(shares)}"


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("apps", nargs="+", type=Path, metavar="APP")
    parser.add_argument("--learned", action="append", default=[], type=Path, help="take environments from this folder")
    parser.add_argument("-v", "--verbose", action="store_true", help="print each wrong guess")
    arguments = parser.parse_args()
    if lacking := [str(each) for each in arguments.apps if not (each / "probes").is_dir()]:
        parser.error(f"there is no probes/ in {', '.join(lacking)}")
    print(f"{'right':<20}{'fields':<17}{'calls':<17}their statuses")
    total = Counter()
    for app in arguments.apps:
        with tempfile.TemporaryDirectory() as scratch:
            counts = measure(app.resolve(), arguments.learned, Path(scratch), arguments.verbose)
        total += counts
        print(row(app.resolve().name, counts), flush=True)
    print(row("all", total))


if __name__ == "__main__":
    main()
