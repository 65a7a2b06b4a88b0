"""The review page: one HTML file that loads nothing. Its policy lets only its own script and style run."""

import base64
import hashlib
from importlib.resources import files

import jinja2
from markupsafe import Markup

from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.survey import Survey
from envbuild.review import diagram, explain, slots, wording
from envbuild.review.coverage import Coverage
from envbuild.review.flows import read_flows
from envbuild.review.suggest.ranking import rank_suggestions
from envbuild.wording import counted, some


def render_page(environment: Environment) -> str:
    survey = Survey(environment)
    style, script = (_asset(name) for name in ("page.css", "page.js"))
    templates = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    flows = read_flows(environment.path)
    # Captured names stay out of ids and links.
    anchors = {("type", name): f"t{number}" for number, name in enumerate(survey.fields)}
    anchors |= {("field", each.label): f"f{number}" for number, each in enumerate(survey.all_fields())}
    anchors |= {("operation", each.name): f"o{number}" for number, each in enumerate(survey.model.operations)}
    anchors |= {("page", each.key): f"p{number}" for number, each in enumerate(survey.all_pages())}
    return templates.from_string(_asset("page.html")).render(
        counted=counted,
        some=some,
        survey=survey,
        model=survey.model,
        coverage=Coverage(survey),
        warnings=survey.warnings(),
        unsettled=sorted(
            (each for each in survey.all_fields() if each.status != "served"),
            key=lambda each: each.status != "withheld",
        ),
        refused=sorted(
            (each for each in survey.model.operations if survey.status(each) == "withheld"),
            key=lambda each: (each.type is None, -each.calls),
        ),
        suggestions=rank_suggestions(survey),
        layout=diagram.lay_out(survey.model),
        box_size=(diagram.WIDTH, diagram.HEIGHT),
        flows=sorted(flows.flows, key=lambda each: each.producer.part == "client"),
        omitted_flows=flows.omitted_flows,
        anchors=anchors,
        explain=explain,
        slots=slots,
        pages=survey.all_pages(),
        wording=wording,
        style=Markup(style),
        script=Markup(script),
        policy=f"default-src 'none'; img-src data:; style-src {_digest(style)}; script-src {_digest(script)}",
    )


def _asset(name: str) -> str:
    return files("envbuild.review").joinpath("templates", name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return f"'sha256-{base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()}'"
