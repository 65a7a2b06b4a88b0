"""Drive the command line in this process."""

import json

from click.testing import CliRunner

from envbuild.cli import main


def envbuild(*arguments, **options):
    return CliRunner().invoke(main, list(map(str, arguments)), catch_exceptions=False, **options)


def distill(capture, goal, output):
    result = envbuild("distill", capture, "--goal", goal, "-o", output)
    assert result.exit_code == 0, result.output
    return output


def run(workflow, app, *options, exit_code=0, **parameters):
    given = [part for name, value in parameters.items() for part in ("-p", f"{name}={value}")]
    result = envbuild("run", workflow, "--url", app.url, *given, *options)
    assert result.exit_code == exit_code, result.output
    return json.loads(result.stdout) if result.stdout else result.stderr
