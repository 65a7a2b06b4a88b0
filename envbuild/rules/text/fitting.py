"""Finding the shortest pipelines that explain every pair."""

from collections.abc import Sequence

from envbuild.rules.text.features import unseen_features
from envbuild.rules.text.likeness import resembles
from envbuild.rules.text.markup import has_nested_blocks
from envbuild.rules.text.proposals import Pair, stages
from envbuild.rules.text.steps import Pipeline, Step, run
from envbuild.rules.text.style import write_style

_MOST_STEPS = 6
# Steps that are kept only when a commoner one (the value) cannot take their place.
_LONG_SHOTS = {
    Step("trim-end"): Step("trim"),
    Step("collapse"): Step("trim"),
    Step("blocks"): Step("paragraphs"),
    Step("markdown", ("breaks",)): Step("markdown"),
    Step("base64", ("url",)): Step("base64"),
    Step("base64", ("url", "unpadded")): Step("base64"),
}

Texts = tuple[str, ...]


def fit(pairs: Sequence[Pair]) -> str | None:
    """The style of the simplest pipelines that explain all `(source, result)` pairs.

    None when there is none, or when no pair changes.
    """
    distinct = sorted(set(pairs), key=lambda pair: (len(pair[0]), pair))
    changed = [(source, result) for source, result in distinct if source != result]
    if not changed or len(dict(distinct)) < len(distinct) or not all(resembles(*pair) for pair in changed):
        return None
    proposed = stages(distinct)
    # Search on a few pairs and check on all. A pair that refutes what was found joins the few.
    sample = [min(changed, key=lambda pair: has_nested_blocks(pair[0]))]
    while found := _shortest(proposed, sample):
        refutations = [_refutation(pipeline, distinct) for pipeline in found]
        if survivors := [pipeline for pipeline, pair in zip(found, refutations, strict=True) if pair is None]:
            survivors = _without_long_shots(survivors)
            return write_style(survivors, unseen_features(survivors, (source for source, _ in distinct)))
        sample += [pair for pair in dict.fromkeys(refutations) if pair]
    return None


def _refutation(pipeline: Pipeline, pairs: Sequence[Pair]) -> Pair | None:
    for source, result in pairs:
        answer = run(pipeline, source)
        # Paragraph wrapping declines nested markup, which is no evidence against it.
        if answer != result and not (answer is None and has_nested_blocks(source) and has_nested_blocks(result)):
            return source, result
    return None


def _shortest(proposed: Sequence[Sequence[Step]], pairs: Sequence[Pair]) -> list[Pipeline]:
    """Works through the stages, keeping the shortest pipelines that reach each tuple of texts."""
    reached: dict[Texts, list[Pipeline]] = {tuple(source for source, _ in pairs): [()]}
    for stage in proposed:
        for texts, pipelines in list(reached.items()):
            if len(pipelines[0]) == _MOST_STEPS:
                continue
            for step in stage:
                after = _run_on_all(step, texts)
                if after is None:
                    continue
                longer = [(*pipeline, step) for pipeline in pipelines]
                known = reached.get(after)
                if known is None or len(longer[0]) < len(known[0]):
                    reached[after] = longer
                elif len(longer[0]) == len(known[0]):
                    reached[after] = list(dict.fromkeys(known + longer))
    return reached.get(tuple(result for _, result in pairs), [])


def _run_on_all(step: Step, texts: Texts) -> Texts | None:
    results = []
    for text in texts:
        result = step.run(text)
        if result is None:
            return None
        results.append(result)
    return tuple(results)


def _without_long_shots(pipelines: Sequence[Pipeline]) -> list[Pipeline]:
    return [
        pipeline
        for pipeline in pipelines
        if not any(
            (*pipeline[:index], _LONG_SHOTS[step], *pipeline[index + 1 :]) in pipelines
            for index, step in enumerate(pipeline)
            if step in _LONG_SHOTS
        )
    ]
