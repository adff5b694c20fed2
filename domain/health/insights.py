"""What the system's own behaviour means for a person, and what they can do about it."""

import shlex
from collections.abc import Collection, Mapping
from typing import assert_never

from ...base.decoding import escaped
from ...messages.health import SourceCounts
from ...messages.supervision import Crashed, Insight, InsightCleared, Parked, Poisoned
from .tally import busiest_folder

SILENT_DAYS = 7

_NEVER_FIRED_DAYS = 1
_FEWEST_TO_JUDGE = 200
_NEARLY_ALL = 0.95


def of_report(report: Crashed | Parked | Poisoned) -> Insight:
    actor, read_the_log = report.actor, f"`riffle logs --actor {report.actor} --level error`"
    match report:
        case Crashed():
            times = "once" if report.restarts == 1 else f"{report.restarts} times"
            message = (
                f"The {actor} actor crashed and was restarted, {times} in one run: {report.error}"
            )
            return Insight("actor_restarted", message, f"See why with {read_the_log}.", actor)
        case Parked():
            message = f"The {actor} actor ran out of restarts and is parked: {report.error}"
            action = f"See why with {read_the_log}, then restart Riffle."
            return Insight("actor_parked", message, action, actor, lasting=False)
        case Poisoned():
            message = f"A message crashed the {actor} actor twice: {report.error}"
            action = "List it with `riffle dead-letters`, then retry or drop it."
            return Insight("dead_letter", message, action, actor)
        case _:
            assert_never(report)


def of_sources(counts: SourceCounts) -> list[Insight | InsightCleared]:
    """Whether each kind of event, once there are enough to tell, is nearly all noise."""
    found: list[Insight | InsightCleared] = []
    for source, tally in counts.by_type.items():
        total = tally.accepted + tally.rejected
        if total < _FEWEST_TO_JUDGE:
            continue
        if tally.rejected / total < _NEARLY_ALL:
            found.append(InsightCleared("noisy_source", source))
            continue
        message = (
            f"Nearly all {source} events are noise: {tally.rejected} of {total} were rejected."
        )
        action = f"See the reasons with `riffle events --event-type {source}`."
        if source == "file_changed" and (folder := busiest_folder(counts.noise_by_folder)):
            message += f" The busiest folder is {escaped(folder)}."
            command = f"riffle exclusions add {shlex.quote(escaped(folder))}"
            action = f"If none of your own work is there, run `{command}`."
        found.append(Insight("noisy_source", message, action, source, lasting=False))
    return found


def of_hooks(
    installed: Collection[str], last_fired: Mapping[str, float | None], since: float, now: float
) -> list[Insight | InsightCleared]:
    """Whether each host's hooks are installed but silent. `since` is when this run began."""
    found: list[Insight | InsightCleared] = []
    for host, last in last_fired.items():
        days = (now - (last or since)) / 86400
        if host in installed and days >= (SILENT_DAYS if last else _NEVER_FIRED_DAYS):
            quiet = f"have not fired for {days:.0f} days" if last else "have never fired"
            message = f"The hooks for {host} are installed, but {quiet}."
            found.append(Insight("silent_hooks", message, silent_hook_action(host), host))
        else:
            found.append(InsightCleared("silent_hooks", host))
    return found


def of_missing_hooks(host: str, events: Collection[str]) -> Insight | InsightCleared:
    if not events:
        return InsightCleared("outdated_hooks", host)
    message = f"The hooks for {host} still work, but are out of date: {', '.join(events)}."
    return Insight("outdated_hooks", message, f"Run `riffle setup {host}` again.", host)


def silent_hook_action(host: str) -> str:
    also = " and trust the hooks in its /hooks" if host == "codex" else ""
    return f"If you still use {host}, run `riffle setup {host}` again. Then restart it{also}."
