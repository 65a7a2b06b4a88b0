"""The review page: one HTML file that loads nothing. Its policy lets only its own script and style run."""

import base64
import hashlib
from importlib.resources import files
from urllib.parse import unquote

import jinja2
from markupsafe import Markup

from envbuild.environments.engine.routing import Routes
from envbuild.environments.engine.sandbox import Environment
from envbuild.environments.model import Operation
from envbuild.environments.survey import STATUSES, Survey
from envbuild.review import diagram, explain, reasons, slots, trust, wording
from envbuild.review.addresses import Addresses, address
from envbuild.review.coverage import Coverage
from envbuild.review.flows import End, read_flows
from envbuild.review.suggest.ranking import rank_suggestions
from envbuild.review.written import Written
from envbuild.wording import counted, some


def render_page(environment: Environment) -> str:
    survey = Survey(environment)
    style, script = (_asset(name) for name in ("page.css", "page.js"))
    templates = jinja2.Environment(
        autoescape=True, trim_blocks=True, lstrip_blocks=True, undefined=jinja2.StrictUndefined
    )
    flows = read_flows(environment.path)
    written, routes = Written(survey), Routes(survey.model)

    def operation_of(end: End) -> Operation | None:
        segments = [unquote(each) for each in end.path.split("/")[1:]]
        return next(iter(routes.match(end.method, segments, "")[0]), None)

    return templates.from_string(_asset("page.html")).render(
        counted=counted,
        some=some,
        survey=survey,
        model=survey.model,
        coverage=Coverage(survey),
        statuses=STATUSES,
        written=written,
        doubts=trust.DOUBTS,
        doubted={each.label: trust.doubts_of(survey, each) for each in survey.all_fields()},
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
        flows=sorted(
            (each for each in flows.flows if not each.is_noise), key=lambda each: (not each.thing, each.thing)
        ),
        omitted_flows=flows.omitted_flows,
        traced=flows.traced,
        operation_of=operation_of,
        at=Addresses(survey).of,
        address=address,
        reasons=reasons,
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
