"""Projects at the socket: a folder or name in a request becomes an id, and back in the reply."""

import os
from typing import Any, TypeVar

import msgspec
from msgspec.structs import replace

from ...adapters.checkouts import folder_of, is_present
from ...adapters.resolver import ProjectResolver
from ...adapters.runtime import Worker
from ...messages.projects import Checkout, Project, ProjectMap
from ...messages.requests import Request

R = TypeVar("R", bound=Request[Any])
Json = dict[str, Any]

_PROJECT_FIELDS = ("project", "into")


async def with_ids(request: R, resolver: ProjectResolver) -> R:
    """`request` with its projects as ids. A field `here` gets the project of its `cwd`."""
    ids: dict[str, str | None] = {}
    for field in _PROJECT_FIELDS:
        if given := getattr(request, field, None):
            ids[field] = await resolver.of_argument(given)
    if hasattr(request, "here") and (cwd := getattr(request, "cwd", None)):
        ids["here"] = await resolver.of_argument(cwd)
    return replace(request, **ids)


async def with_paths(reply: object, folders: list[str | None], resolver: ProjectResolver) -> object:
    """`reply` with each `project` as a path, beside its `project_id`, and each `path` absolute.

    Of several checkouts, one that holds any of `folders` is shown.
    """
    worker = Worker()
    reply, owned = await worker.run(_owned_objects, reply)
    if owned:
        known, at_hand = await resolver.known(), {}
        if any(known.get(one["project"] or "") for one in owned):
            found = [await resolver.of_folder(f) for f in folders if f and os.path.isabs(f)]
            at_hand = {id: checkout for id, checkout in found if checkout.folder_id}
        await worker.run(_show_paths, owned, known, at_hand)
    return reply


def _owned_objects(reply: object) -> tuple[object, list[Json]]:
    """`reply` as plain data, and the objects in it that have a `project`."""
    plain = msgspec.to_builtins(reply)
    owned, waiting = [], [plain]
    while waiting:
        if isinstance(value := waiting.pop(), dict):
            if isinstance(value.get("project", 0), str | None):
                owned.append(value)
            # A tool call's `input` is the agent's own data.
            value = [inner for key, inner in value.items() if key != "input"]
        if isinstance(value, list | tuple):
            waiting += [inner for inner in value if isinstance(inner, dict | list | tuple)]
    return plain, owned


def _show_paths(owned: list[Json], known: ProjectMap, at_hand: dict[str, Checkout]) -> None:
    places: dict[str, tuple[str, list[str]]] = {}
    for value in owned:
        project = known.get(value["project"] or "")
        if "verdict" not in value:  # an event is shown as it was sent
            value["project_id"] = project.id if project else value["project"]
        if project is None:
            continue
        if project.id not in places:
            places[project.id] = _places_of(project, at_hand.get(project.id))
        value["project"], tops = places[project.id]
        if tops and isinstance(path := value.get("path"), str) and not os.path.isabs(path):
            copies = [os.path.join(top, path) for top in tops]
            value["path"] = next(filter(os.path.exists, copies if tops[1:] else ()), copies[0])


def _places_of(project: Project, at_hand: Checkout | None) -> tuple[str, list[str]]:
    """What to show as the project, and its work trees in the order to look for a file."""
    present = [one for one in project.paths if is_present(one)]
    folder = folder_of(project)
    tops = [at_hand.path if at_hand else None, folder, *(one.path for one in present)]
    if at_hand or folder:
        main = at_hand.main if at_hand else next(one.main for one in present if one.path == folder)
        return main, list(dict.fromkeys(filter(None, tops)))
    last = project.paths[-1].main if project.paths else None
    return last or project.name, [last] if last else []
