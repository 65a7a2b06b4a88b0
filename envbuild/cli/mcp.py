"""`envbuild mcp`: three MCP servers on standard input and output."""

from pathlib import Path

import click


@click.command()
@click.argument("folder", metavar="[ENV]", required=False, type=click.Path(path_type=Path))
@click.option("--strict", is_flag=True, help="With ENV: fail a call where a field would be withheld.")
@click.option("--workflows", metavar="DIR", type=click.Path(path_type=Path), help="Offer this folder's workflows.")
@click.option("--url", metavar="URL", help="With --workflows: the application's origin, if not the one in each file.")
def command(folder: Path | None, strict: bool, workflows: Path | None, url: str | None) -> None:
    """Speak MCP on standard input and output.

    With ENV, there is one tool for each operation that it serves. With --workflows, one for each workflow. With
    neither, the tools are validate, capture, inspect, learn and lint, so that an agent can build an environment.
    """
    if folder and workflows:
        raise click.UsageError("give ENV or --workflows, not both")
    if (url and not workflows) or (strict and not folder):
        raise click.UsageError("--url needs --workflows" if url and not workflows else "--strict needs ENV")
    from envbuild.serving.mcp.results import run_on_stdio

    if folder:
        from envbuild.cli.reviewing import load_with_notice
        from envbuild.serving.mcp.server import environment_server

        sandbox = load_with_notice(folder).sandbox(strict=strict)
        run_on_stdio(environment_server(sandbox.environment.model, lambda _: (sandbox, (), "")))
    elif workflows:
        from envbuild.workflows.mcp import workflow_server

        run_on_stdio(workflow_server(workflows, url))
    else:
        from envbuild.serving.toolbox import toolbox_server

        toolbox_server().run()
