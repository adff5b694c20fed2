"""Scores each observation, and accepts it or rejects it with a reason."""

from typing import assert_never

from ...domain.learning.statements import judge_statement, judge_turn
from ...messages.channels import Inbox, Outbox
from ...messages.events import AgentEvent, Fault, Statement, Turn
from ...messages.learning import ErrorLinesSince
from ...messages.memories import StoreAdvanced
from ...messages.pipeline import Judged, Judgement, Keep, Observed, RecordOnly, Rejection
from ...messages.ports import Ports
from ...messages.watching import FileEvent, Verdicts
from .agents import AgentJudge
from .files import FileJudge, tell_tracker


class HeuristicPorts(Ports, frozen=True):
    memory: Outbox[Judged | ErrorLinesSince]
    tracker: Outbox[Verdicts]


async def heuristic(inbox: Inbox[Observed | StoreAdvanced], ports: HeuristicPorts) -> None:
    files, agents = FileJudge(), AgentJudge(ports.settings)
    while batch := await inbox.batch():
        observations = [mail for mail in batch if isinstance(mail, Observed)]
        if len(observations) < len(batch):
            agents.store_advanced()
        await agents.prepare(observations, ports.memory)
        judged = [
            Judged(
                event=observed.event,
                judgement=_judge(observed, files, agents),
                origin=observed.origin,
                receipt=observed.receipt,
                reply=observed.reply,
            )
            for observed in observations
        ]
        for one in judged:
            if isinstance(one.judgement, Keep):
                ports.log.info("event_accepted", event_id=one.event.id, type=one.event.type)
            else:  # it is noise, or memory may yet find that it is
                ports.log.debug("event_judged", event_id=one.event.id, type=one.event.type)
        # The tracker first: once memory has answered, a message is no longer redelivered.
        await tell_tracker(ports.tracker, observations, judged)
        await ports.memory.send_all(judged)


def _judge(observed: Observed, files: FileJudge, agents: AgentJudge) -> Judgement:
    event = observed.event
    if isinstance(observed.facts, Rejection):
        return observed.facts
    if isinstance(event, FileEvent):
        return files.judge(observed)
    if isinstance(event, AgentEvent):
        return agents.judge(observed)
    match event:
        case Statement():
            return judge_statement(event)
        case Turn():
            return judge_turn(event)
        case Fault():
            return RecordOnly(f"the {event.actor} actor is crashed once")
        case _:
            assert_never(event)
