"""What the page's forms do. Each acts only on what the person saw, and says what it did."""

from contextlib import suppress
from typing import NamedTuple

from starlette.datastructures import QueryParams

from ...base.errors import BadInput
from ...client import Client, Json
from ..cli.output import counted, short_path
from ..cli.rules import end_of
from ..review_session import PAST, ReviewSession, Verb
from .review import in_group
from .wording import headline, line

_QUOTED_CHARACTERS = 70
_CHANGED = "was changed elsewhere, so nothing was done; look at it again"


class Done(NamedTuple):
    notice: str
    show: str | None  # the item or memory to show next


def decide(client: Client, session: ReviewSession, form: QueryParams) -> Done:
    action, _, keep = form.get("action", "").partition(":")
    if action == "undo":
        return _undo(session, form.get("decision"))
    if action not in ("promote", "reject", "edit"):
        raise BadInput("the action must be promote, reject, edit or undo")
    name, marked = form.get("item"), [] if keep or action == "edit" else form.getlist("marked")
    item = client.request("item", filename=name) if name and not marked else None
    if item and form.get("version", item["version"]) != item["version"]:
        raise BadInput(f"{_quoted(item['title'])} {_CHANGED}")
    if item and "text" in form:
        client.request("edit_item", filename=name, text=_text(form), version=item["version"])
        item = client.request("item", filename=name)
    if action == "edit":
        return Done("Saved your wording", name)

    verb: Verb = "promote" if action == "promote" else "reject"
    names = marked or form.getlist("item")
    following = form.get("next") or _following(client, form, names)
    scope = form.get("scope") if item else None
    detail = {"keep": keep, "scope": scope} if verb == "promote" else {"reason": form.get("reason")}
    warnings = session.decide(verb, names, **{key: value or None for key, value in detail.items()})
    notice = ". ".join([_told(verb, names, item, keep, scope), *warnings[:3]])
    return Done(notice, following if name in names else name)


def act(client: Client, form: QueryParams) -> Done:
    """Change one memory."""
    memory = client.request("memory_detail", id=form.get("id", ""))["memory"]
    id, name = memory["id"], _quoted(headline(memory))
    if form.get("version", memory["version"]) != memory["version"]:
        raise BadInput(f"{name} {_CHANGED}")
    match action := form.get("action"):
        case "edit":
            field = "fix" if memory["kind"] == "failure" else "text"
            client.request("edit", id=id, **{field: _text(form)})
            return Done(f"Saved the {field}", id)
        case "correct":
            return Done(f"Corrected {name}", _correct(client, memory, _text(form)))
        case "date" | "undate":
            until = form.get("until") if action == "date" else None
            client.request("edit", id=id, until=end_of(until) if until else None, undated=not until)
            return Done(f"{name} holds {f'until {until}' if until else 'with no end'}", id)
        case "pin" | "unpin" | "retire":
            client.request(action, id=id)
            past = {"pin": "Pinned", "unpin": "Unpinned", "retire": "Retired"}[action]
            return Done(f"{past} {name}", id)
        case "confirm":
            client.request("pin", id=id)
            client.request("unpin", id=id)
            return Done(f"{name} is in force", id)
        case "share" | "unshare":
            to, cwd = form.get("to") or None, form.get("cwd") or None
            return Done(_shared(action, name, client.request(action, ids=[id], to=to, cwd=cwd)), id)
        case "forget":
            if not form.get("confirmed"):
                raise BadInput("forgetting cannot be undone, so it must be confirmed")
            return _forgotten(client.request("forget", ids=[id]))
    raise BadInput(f"there is no action named {line(action or '', 40)!r}")


def _undo(session: ReviewSession, decision: str | None) -> Done:
    if decision and session.latest and decision != session.latest.at:
        raise BadInput("another tab has decided something since, so nothing was undone")
    decided = len(session.latest.paths) if session.latest else 0
    names = session.undo()
    notice = f"{names[0]} is" if len(names) == 1 else f"{len(names)} items are"
    others = f". {decided - len(names)} had been changed elsewhere" * (decided > len(names))
    return Done(f"{notice} pending again{others}", names[0])


def _following(client: Client, form: QueryParams, decided: list[str]) -> str | None:
    """The first item after the open one that stays in the queue, or else the last before it."""
    items = in_group(client.request("pending", catch_up=False)["items"], form.get("only"))
    names, gone = [item["filename"] for item in items], set(decided)
    with suppress(ValueError):
        at = names.index(form.get("item"))
        names = names[at:] + names[:at][::-1]
    return next((name for name in names if name not in gone), None)


def _told(verb: Verb, names: list[str], item: Json | None, keep: str, scope: str | None) -> str:
    if item is None:
        return f"{PAST[verb]} {names[0] if len(names) == 1 else f'{len(names)} items'}"
    if verb == "promote" and item["type"] in ("conflict", "merge") and item["memories"]:
        kept = keep or item["keep"] or item["memories"][0]
        for quotation in item["evidence"]:
            if quotation["id"].startswith(kept):
                return f"Kept {_quoted(quotation['text'])}"
    reach = {"project": " for its project", "global": " for all projects"}
    return f"{PAST[verb]} {_quoted(item['title'])}{reach.get(scope or '', '') * (verb != 'reject')}"


def _correct(client: Client, memory: Json, text: str) -> str | None:
    about = {"correction_of": memory["id"], "project": memory["project_id"]}
    [outcome] = client.inject([{"type": "statement", "text": text, **about}])
    if outcome["verdict"] != "stored":
        raise BadInput(f"the correction was not stored: {outcome['reason']}")
    return outcome["memory"]


def _forgotten(result: Json) -> Done:
    notices, same = ["Forgot the memory", *result.get("notices", ())], result.get("same_words", ())
    if same:
        others = counted(len(same), "other memory has", "other memories have")
        notices.append(f"{others} the same words, and {'the first' if same[1:] else 'it'} is open")
    return Done(". ".join(notices), next(iter(same), None))


def _shared(action: str, name: str, result: Json) -> str:
    places = [
        short_path(one["path"]) if one["path"] else "the team's server"
        for one in result["shared"]
        if one["changed"] or action == "share"
    ]
    if not places:
        return f"{name} was not shared"
    done = f"Shared {name} in" if action == "share" else f"Took {name} out of"
    return ". ".join([f"{done} {' and '.join(places)}", *result["notes"]])


def _text(form: QueryParams) -> str:
    return form.get("text", "").replace("\r\n", "\n")


def _quoted(text: str) -> str:
    return f"“{line(text, _QUOTED_CHARACTERS)}”"
