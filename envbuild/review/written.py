"""The parts of an environment that a person wrote."""

from envbuild.environments.corrections.reading import Ignore, read_corrections
from envbuild.environments.survey import Survey


class Written:
    def __init__(self, survey: Survey) -> None:
        self.text = ""
        self.others: list[str] = []  # what leaves no mark on an operation, a field or a page
        added: set[str] = set()
        if survey.environment.path:
            corrections = read_corrections(survey.environment.path)
            self.text = corrections.text
            added = {f"{entry.name}.{name}" for entry in corrections.types for name in entry.type.fields}
            self.others = [
                *(f"calls the type {each.old} {each.new}" for each in corrections.renames),
                *(f"makes {each.template} one route" for each in corrections.routes),
                *(f"ignores {each.parameter}" for each in corrections.edits if isinstance(each, Ignore)),
            ]
        self.fields = {each.label: each for each in survey.all_fields() if each.corrected or each.label in added}
        self.operations = [each for each in survey.model.operations if each.corrected]
        self.pages = [each for each in survey.all_pages() if each.page.template in survey.corrected_templates]

    def __bool__(self) -> bool:
        return bool(self.text.strip() or self.fields or self.operations or self.pages)
