"""Judges an agent's events: the shape of a prompt, and the parts of a result's importance."""

from collections.abc import Sequence

from ...config.settings import Settings
from ...domain.learning.importance import first_parts, importance, refusal
from ...domain.learning.learned import KnownErrorLines
from ...domain.text.shape import ill_shaped
from ...messages.channels import Outbox
from ...messages.events import Prompt
from ...messages.learning import CallFinished, CallStarted, ErrorLinesSince, PromptSeen, ScoredCall
from ...messages.pipeline import Judgement, Observed, RecordOnly, Rejection


class AgentJudge:
    def __init__(self, settings: Settings) -> None:
        self._settings = settings
        self._learned = KnownErrorLines()
        self._cursor = 0
        self._is_behind = True

    def store_advanced(self) -> None:
        self._is_behind = True

    async def prepare(self, batch: Sequence[Observed], memory: Outbox[ErrorLinesSince]) -> None:
        """Catch up with memory's failures, if this batch has one to hold against them."""
        has_marks = (
            isinstance(one.facts, CallFinished) and one.facts.finding.marks for one in batch
        )
        if self._is_behind and any(has_marks):
            news = await memory.ask(ErrorLinesSince(self._cursor))
            self._learned.learn(news.marks)
            self._cursor, self._is_behind = news.cursor, False

    def judge(self, observed: Observed) -> Judgement:
        if isinstance(observed.event, Prompt) and (reason := ill_shaped(observed.event.text)):
            return Rejection(reason)
        match observed.facts:
            case PromptSeen() | CallStarted():
                return observed.facts
            case CallFinished(call, finding):
                parts = first_parts(finding, self._learned.novelty(finding.marks))
                score = importance(parts, self._settings.importance)
                # Learned at once, so that no score depends on where a batch happens to end.
                if not refusal(finding, score, self._settings.gate):
                    self._learned.learn(finding.marks)
                # Even a refused call goes on to memory: it has a place in its session.
                return ScoredCall(call, finding, parts)
        return RecordOnly("a session started")
