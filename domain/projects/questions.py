"""What a person is asked or told when Riffle cannot tell a folder's project."""

from ...messages.projects import Project
from ...messages.triage import Proposal


def question_about(newer: Project, older: Project) -> Proposal:
    """A triage item that asks whether two projects are one."""
    if set(newer.roots) & set(older.roots):
        why = "They share their first commit, as a fork does, but so do two from one template."
    else:
        why = "They look alike, but nothing on record shows that they are the same repository."
    return Proposal(
        key=f"project:{' '.join(sorted((newer.id, older.id)))}",
        type="project",
        title=f"Is {_label(newer, older)} the same project as {_label(older, newer)}?",
        reason=f"{_described(newer)}; {_described(older)}. {why} They are kept apart for now.",
        pattern=f"{newer.id} {older.id}",
        score=0.9,
    )


def _places(project: Project) -> list[str]:
    paths = [one.path for one in project.paths] or project.foreign_paths
    return [*project.remotes[:1], *paths[-1:]]


def _label(project: Project, other: Project) -> str:
    places = [one for one in _places(project) if one not in _places(other)]
    return places[0] if project.name == other.name and places else project.name


def _described(project: Project) -> str:
    places = " and ".join(_places(project))
    return f"{project.name} ({project.id}) is at {places}" if places else project.name
