"""The command line. Each command's module is imported only when it runs, which keeps start-up short."""

import importlib
import io
import sys
from typing import Any

import click

from envbuild.errors import EnvbuildError

COMMANDS = {
    "learn": "Learn an environment from captures.",
    "serve": "Serve an environment over HTTP.",
    "verify": "Replay a new recording against an environment.",
    "show": "Print an environment's types and operations.",
    "explain": "Explain one field's rule or one operation.",
    "review": "Write an environment's review page.",
    "diff": "List how two environments differ in behaviour.",
    "suggest": "Rank what to record next.",
    "explore": "Ask a running application what its captures leave open.",
    "seed": "Fill an environment's state with made-up entities.",
    "tasks": "Draft tasks with rewards from an environment's recorded flows.",
    "export": "Export an environment as OpenAPI, GraphML, AgentEnv or OpenEnv.",
    "mcp": "Offer an environment, workflows or envbuild itself over MCP.",
    "record": "Record a session in a browser, or any client through a proxy.",
    "capture": "Run a browser scenario and write its Evidence.",
    "validate": "Check a scenario without a browser.",
    "schema": "Print a JSON Schema for editors.",
    "inspect": "Look inside a capture.",
    "compare": "Compare two runs of a scenario, step by step.",
    "lint": "Report unsafe values in scenarios, captures and environments.",
    "scrub": "Write a capture again without its credentials.",
    "distill": "Turn a recorded task into a workflow.",
    "run": "Run a workflow against an application.",
    "audit": "Check a workflow's parameters on a stand-in.",
}


class LazyGroup(click.Group):
    """Finds `command` in `envbuild.cli.NAME`, and prints an `EnvbuildError` in place of a traceback."""

    def main(self, *arguments: Any, **options: Any) -> Any:
        for stream in (sys.stdout, sys.stderr):
            if isinstance(stream, io.TextIOWrapper):
                # Windows gives a pipe or a file its ANSI code page, which lacks most letters and is wrong for JSON.
                stream.reconfigure(encoding=stream.encoding if stream.isatty() else "utf-8", errors="backslashreplace")
        return super().main(*arguments, **options)

    def list_commands(self, ctx: click.Context) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: click.Context, cmd_name: str) -> click.Command | None:
        if cmd_name not in COMMANDS:
            return None
        command: click.Command = importlib.import_module(f"envbuild.cli.{cmd_name}").command
        return command

    def format_commands(self, ctx: click.Context, formatter: click.HelpFormatter) -> None:
        with formatter.section("Commands"):
            formatter.write_dl(list(COMMANDS.items()))

    def invoke(self, ctx: click.Context) -> Any:
        try:
            return super().invoke(ctx)
        except EnvbuildError as error:
            click.echo(f"error: {error.message}" + (f"\nhelp: {error.help}" if error.help else ""), err=True)
            sys.exit(2)


@click.group(cls=LazyGroup, context_settings={"help_option_names": ["-h", "--help"]})
@click.version_option(package_name="envbuild")
def main() -> None:
    """Record a web application once and get a stand-in that behaves like it."""
