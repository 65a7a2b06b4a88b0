"""Record 03-client.har: MLflow's Python client against a real tracking server.

usage: python record.py URL
"""

import json
import os
import sys
import time
from datetime import UTC, datetime
from pathlib import Path

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

import requests
from mlflow import MlflowClient
from mlflow.entities import Metric, Param, RunTag

LAST_EARLIER_EXPERIMENT = 12
entries = []


def recording(session, request, send=requests.Session.send, **options):
    started = datetime.now(UTC).isoformat(timespec="milliseconds")
    response = send(session, request, **options)
    sent = {"method": request.method, "url": request.url, "headers": pairs(request.headers)}
    if request.body:
        sent["postData"] = {"mimeType": request.headers["content-type"], "text": request.body.decode()}
    content = {"mimeType": response.headers.get("content-type", ""), "text": response.text}
    answer = {"status": response.status_code, "headers": pairs(response.headers), "content": content}
    elapsed = round(response.elapsed.total_seconds() * 1000)
    entries.append({"startedDateTime": started, "time": elapsed, "request": sent, "response": answer})
    return response


def pairs(headers):
    return [{"name": name, "value": value} for name, value in headers.items()]


def session(client):
    for number, (name, run_names) in enumerate(
        [("soil-moisture", ["dry run", "Clay & Sand"]), ("Bird Counts", ["dawn"])]
    ):
        experiment = client.create_experiment(name)
        client.get_experiment(experiment)
        client.get_experiment_by_name(name)
        for index, run_name in enumerate(run_names, 2 * number):
            run = client.create_run(experiment, run_name=run_name).info.run_id
            now = int(time.time() * 1000)
            batch = [Metric(f"recall{index}", 0.3 + index / 10, now, index)], [Param("seed", str(40 + index))]
            for write, *arguments in [
                (client.log_param, ["rate", "window", "kernel"][index], 5 + index),
                (client.log_metric, ["error", "gain", "score"][index], 0.41 + index / 8, None, index + 1),
                (client.set_tag, ["site", "owner", "phase"][index], ["east", "odile", "pilot"][index]),
                (client.log_batch, *batch, [RunTag(f"batch{index}", run_name.upper())]),
                (client.set_terminated, ["FINISHED", "FAILED", "FINISHED"][index]),
            ]:
                time.sleep(0.3)
                write(run, *arguments)
                client.get_run(run)
            client.search_runs([experiment])


client = MlflowClient(sys.argv[1])
# The earlier captures used the ids up to this one, and an id must not stand for two experiments.
while int(client.create_experiment(f"filler {time.time_ns()}")) < LAST_EARLIER_EXPERIMENT:
    pass
requests.Session.send = recording
session(client)
log = {"version": "1.2", "creator": {"name": "record.py", "version": "1"}, "entries": entries}
Path(__file__).with_name("03-client.har").write_text(json.dumps({"log": log}, separators=(",", ":")) + "\n")
