"""`envbuild suggest`."""

import json
import re
import shlex
from pathlib import Path

import click

from envbuild.atomic import write_atomically
from envbuild.capture.scenario.parse import load_scenario
from envbuild.cli.reviewing import environment_argument, load_with_notice, require_not_an_input, say
from envbuild.environments.lookup import require_type
from envbuild.environments.survey import Survey
from envbuild.explore.scripted.scenario import Plan, plan_scenario
from envbuild.jsontypes import JsonObject
from envbuild.review.suggest.ranking import Suggestion, rank_suggestions
from envbuild.wording import counted, some


def _headers(context: click.Context, option: click.Parameter, given: tuple[str, ...]) -> dict[str, str]:
    if not all(re.fullmatch(r"[\w-]+=[A-Za-z_]\w*", each, re.ASCII) for each in given):
        raise click.BadParameter("name a header and an environment variable, such as Authorization=APP_TOKEN")
    return dict(each.split("=") for each in given)


@click.command()
@environment_argument
@click.option(
    "-o", "--output", metavar="FILE", type=click.Path(path_type=Path), help="Write a scenario that records it."
)
@click.option("--type", "types", multiple=True, metavar="TYPE", help="Only what concerns this type.")
@click.option("--top", default=15, show_default=True, type=click.IntRange(min=1), help="How many to print.")
@click.option(
    "--after",
    metavar="SCENARIO",
    type=click.Path(path_type=Path),
    help="Begin with this scenario, which signs in. The headers of its last request step are sent with every call.",
)
@click.option(
    "--header",
    "headers",
    multiple=True,
    metavar="NAME=VARIABLE",
    callback=_headers,
    help="Send this header, with the value that the environment variable has when the scenario runs.",
)
@click.option("--origin", metavar="URL", help="Where the application runs.  [default: where it was recorded]")
@click.option("--json", "as_json", is_flag=True, help="Print every suggestion as JSON.")
def command(
    folder: Path,
    output: Path | None,
    types: tuple[str, ...],
    top: int,
    after: Path | None,
    headers: dict[str, str],
    origin: str | None,
    as_json: bool,
) -> None:
    """Rank what to record next by how much of ENV it would unlock. Nothing is sent."""
    if after and origin:
        raise click.UsageError("--after brings its own start_url, so it cannot be given with --origin")
    if not output and (after or headers or origin):
        raise click.UsageError("--after, --header and --origin shape the scenario: name its file with -o")
    survey = Survey(load_with_notice(folder, seeded=False))
    wanted = [require_type(survey.model, each) for each in types]
    suggestions = [each for each in rank_suggestions(survey) if not wanted or each.type in wanted]
    plan = None
    if output:
        require_not_an_input(output, survey.environment, after)
        plan = plan_scenario(survey, suggestions, origin=origin, headers=headers, after=_opening(after))
        write_atomically(output, _scenario_text(plan.scenario))
    if as_json:
        click.echo(json.dumps({"suggestions": [_as_json(each, plan) for each in suggestions]}, indent=2))
        return
    _print_ranking(suggestions, top, plan)
    if plan and output:
        say(f"Wrote {counted(plan.requests, 'request step')} to {output}, for {len(plan.scripted)} of the suggestions.")
        say(f"They change only what they create, and then delete it. The texts that they make up hold `{plan.mark}`.")
        if plan.hosts:
            say(f"They create under an existing {some(plan.hosts)}, whose counters and times the application may move.")
        if plan.lasting:
            say(f"No delete that they can send was recorded for {some(plan.lasting)}, so some of those may stay.")
        if (survey.model.access.credentials or survey.model.access.hidden) and not (after or headers):
            say("The recorded calls carried credentials; give --after or --header so that these do too.")
        say(f"Next: envbuild capture {shlex.quote(str(output))} -o more.evidence.json")


def _opening(path: Path | None) -> JsonObject | None:
    if path is None:
        return None
    load_scenario(path)
    document: JsonObject = json.loads(path.read_bytes())
    return document


def _scenario_text(scenario: JsonObject) -> str:
    """A step on each line, to be read before it is run."""
    members = [f"  {json.dumps(key)}: {json.dumps(value)}" for key, value in scenario.items() if key != "actions"]
    steps = ",\n".join(f"    {json.dumps(step, ensure_ascii=False)}" for step in scenario["actions"])
    return "{\n" + ",\n".join([*members, f'  "actions": [\n{steps}\n  ]']) + "\n}\n"


def _is_scripted(suggestion: Suggestion, plan: Plan) -> bool:
    return any(each is suggestion for each in plan.scripted)


def _as_json(suggestion: Suggestion, plan: Plan | None) -> JsonObject:
    return {
        "record": suggestion.record,
        "gain": suggestion.gain,
        "type": suggestion.type,
        "operation": suggestion.operation.name if suggestion.operation else None,
        "unlocks": [{"subject": gap.subject, "reason": gap.reason} for gap in suggestion.gaps],
        **({"scripted": _is_scripted(suggestion, plan)} if plan else {}),
    }


def _print_ranking(suggestions: list[Suggestion], top: int, plan: Plan | None) -> None:
    say("     gain  record" if suggestions else "Nothing that was recorded is withheld.", bold=True)
    for number, each in enumerate(suggestions[:top], 1):
        by_hand = "  [by hand]" if plan and not _is_scripted(each, plan) else ""
        say(f"{number:>2}. {each.gain:>5}  {each.record}{by_hand}")
        for reason in each.reasons:
            say(f"{'':13}{reason}")
    if len(suggestions) > top:
        say(f"{len(suggestions) - top} more are left out; --top {len(suggestions)} prints all.")
