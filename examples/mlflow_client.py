"""MLflow's own Python client, working against a stand-in with values that were never recorded.

usage: python examples/mlflow_client.py CAPTURE...      needs `pip install mlflow-skinny`
"""

import os
import sys
import tempfile
from pathlib import Path

os.environ["MLFLOW_DISABLE_TELEMETRY"] = "true"

from mlflow import MlflowClient

import envbuild
from envbuild.testing import serve


def track(url: str) -> None:
    client = MlflowClient(url)
    experiment = client.create_experiment("glacier-melt")
    run = client.create_run(experiment, run_name="warm summer").info.run_id
    client.log_param(run, "layers", 12)
    client.log_metric(run, "loss", 0.125, step=3)
    client.set_tag(run, "valley", "north")
    client.set_terminated(run)

    (found,) = client.search_runs([client.get_experiment_by_name("glacier-melt").experiment_id])
    for seen in (found, client.get_run(run)):
        print(seen.info.run_name, seen.info.status, seen.data.params, seen.data.metrics, seen.data.tags["valley"])


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        envbuild.learn(list(map(Path, sys.argv[1:])), Path(folder), name="mlflow")
        with serve(envbuild.load(Path(folder, "mlflow")).sandbox()) as url:
            track(url)
