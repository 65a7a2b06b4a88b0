"""`envbuild mcp`: three MCP servers on standard input and output."""

import json
from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="[ENV]", required=False, type=click.Path(path_type=Path))
@click.option("--strict", is_flag=True, help="With ENV: fail a call where a field would be withheld.")
@click.option("--guess", is_flag=True, help="With ENV: give the best candidate where a value would be withheld.")
@click.option("--task", metavar="NAME", help="With ENV: start this task, and give the agent its instruction.")
@click.option("--reward", metavar="FILE", type=click.Path(path_type=Path), help="With --task: keep its reward here.")
@click.option("--workflows", metavar="DIR", type=click.Path(path_type=Path), help="Offer this folder's workflows.")
@click.option("--url", metavar="URL", help="With --workflows: the application's origin, if not the one in each file.")
def command(
    folder: Path | None,
    strict: bool,
    guess: bool,
    task: str | None,
    reward: Path | None,
    workflows: Path | None,
    url: str | None,
) -> None:
    """Speak MCP on standard input and output.

    With ENV, there is one tool for each operation that it serves. With --workflows, one for each workflow. With
    neither, the tools are validate, capture, inspect, learn and lint, so that an agent can build an environment.
    """
    if folder and workflows:
        raise click.UsageError("give ENV or --workflows, not both")
    for given, needed, mistake in (
        (url, workflows, "--url needs --workflows"),
        (strict, folder, "--strict needs ENV"),
        (guess, folder, "--guess needs ENV"),
        (task is not None, folder, "--task needs ENV"),
        (reward, task, "--reward needs --task"),
    ):
        if given and not needed:
            raise click.UsageError(mistake)
    from envbuild.serving.mcp.results import run_on_stdio

    if folder:
        _serve_environment(folder, strict, guess, task, reward)
    elif workflows:
        from envbuild.workflows.mcp import workflow_server

        run_on_stdio(workflow_server(workflows, url))
    else:
        from envbuild.serving.toolbox import toolbox_server

        toolbox_server().run()


def _serve_environment(folder: Path, strict: bool, guess: bool, task: str | None, reward: Path | None) -> None:
    from envbuild.atomic import write_atomically
    from envbuild.cli.reviewing import load_with_notice
    from envbuild.serving.mcp.results import run_on_stdio
    from envbuild.serving.mcp.server import environment_server

    environment = load_with_notice(folder)
    sandbox = environment.sandbox(strict=strict, guess=guess, task=task)

    def keep_reward() -> None:
        """After every call, since clients often end a server by killing it."""
        if reward:
            write_atomically(reward, json.dumps(sandbox.reward(), indent=2) + "\n")

    keep_reward()
    server = environment_server(
        environment.model,
        lambda _: (sandbox, (), ""),
        start=environment.start,
        instruction=sandbox.task.instruction if sandbox.task else "",
        after_call=keep_reward,
    )
    run_on_stdio(server)
    if sandbox.task:
        click.echo(f"reward: {sandbox.reward()['reward']}", err=True)
