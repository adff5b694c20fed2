"""Compares each project's instruction files with its stored rules."""

from collections.abc import Iterator, Sequence

from ...adapters.instructions import read_instructions
from ...adapters.projects import is_turned_off
from ...domain.rules.precedence import disagree
from ...messages.rules import ProjectRules, RecordFileClashes


class ClashFinder:
    """Finds what to record, and skips a project in which nothing has changed. It blocks."""

    def __init__(self) -> None:
        self._compared: dict[str, int] = {}

    def find(self, projects: Sequence[ProjectRules]) -> list[RecordFileClashes]:
        return [found for project in projects for found in self._in(project)]

    def _in(self, project: ProjectRules) -> Iterator[RecordFileClashes]:
        folders = [folder for folder in project.folders if not is_turned_off(folder)]
        lines = [line for folder in folders for line in read_instructions(folder).rules]
        state = hash(
            (*lines, *(rule.parsed for rule in project.rules), *(r.id for r in project.rules))
        )
        if self._compared.get(project.project) == state:
            return
        self._compared[project.project] = state
        claims = {line.parsed.claim for line in lines}
        gone = tuple(rule.id for rule in project.file_rules if rule.parsed.claim not in claims)
        clashes = tuple(
            (line, rule.id)
            for line in lines
            for rule in project.rules
            if disagree(line.parsed, rule.parsed) and disagree(rule.parsed, line.parsed)
        )
        if gone or clashes:
            yield RecordFileClashes(project.project, clashes, gone)
