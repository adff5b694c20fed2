"""Keeps the brain folder and the store in step. Files change first, and memory follows."""

import os
from collections.abc import Sequence
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import assert_never

import msgspec
from msgspec.structs import replace

from ...adapters.resolver import ProjectResolver
from ...adapters.runtime import Worker, now
from ...base.errors import BadInput
from ...base.times import DAY
from ...domain.text.redaction import redact
from ...domain.triage.editing import reworded, version_of, wording_of
from ...domain.triage.item_text import filename_of, text_of, with_quotations
from ...domain.triage.items import EFFECTS, as_it_stands, evidence_of, pending_item_of
from ...messages.channels import Inbox, Latest, LatestValue, Outbox
from ...messages.events import moment
from ...messages.health import TriageStatus
from ...messages.ports import Ports
from ...messages.projects import ProjectMap, ProjectQuestion
from ...messages.reflection import StoreProposedRule
from ...messages.rules import RecordFileClashes, RulesByProject
from ...messages.supervision import Insight, InsightCleared, InsightUpdate
from ...messages.sync import BrainRevised, ReadBrain, SyncRecord, WriteBrain
from ...messages.triage import (
    BestCandidates,
    Decided,
    Decision,
    EditItem,
    GetSubjects,
    IndexedPages,
    IndexPages,
    Item,
    ItemSubject,
    MarkRaised,
    PendingItem,
    Promote,
    Proposal,
    ProposalCandidate,
    ProposeRule,
    Queued,
    RecordDecisions,
    Reject,
    TriageMail,
    Undo,
)
from ...storage.brain.folder import APPLIED, RAW, WIKI, BrainFolder, MovedItem
from ...storage.brain.syncing import SyncedBrain
from ...storage.brain.wiki import Wiki
from .instructions import ClashFinder

QueueMail = TriageMail | ReadBrain | WriteBrain

_PAGES_PER_BATCH = 256
_MAX_REASON = 10_000
_MAX_RULE = 500


class TriagePorts(Ports, frozen=True):
    memory: Outbox[
        Proposal
        | BestCandidates
        | GetSubjects
        | RulesByProject
        | RecordFileClashes
        | MarkRaised
        | StoreProposedRule
        | RecordDecisions
        | IndexedPages
        | IndexPages
        | ProjectQuestion
    ]
    projects: LatestValue[ProjectMap]
    metacognition: Outbox[InsightUpdate]
    brain_revised: Latest[BrainRevised]


class ReviewQueue:
    """The queue in `brain/raw/`: raises items within the caps, and applies a person's decisions."""

    def __init__(self, inbox: Inbox[QueueMail], ports: TriagePorts) -> None:
        self._inbox, self._ports, self._limits = inbox, ports, ports.settings.triage
        self._run = Worker().run
        self._queue = BrainFolder(Path(ports.home.brain))
        self._synced = SyncedBrain(self._queue)
        self._resolver = ProjectResolver(ports.projects, ports.memory)
        self._wiki: Wiki | None = None
        self._clashes = ClashFinder()
        self._stale: int | None = None
        self.recovered: list[MovedItem] = []
        """Moves finished before a restart, kept so that a redelivered request gets its reply."""

    async def refresh(self) -> list[Item]:
        """Read what has changed in the brain folder, and return the open items."""
        await self._run(self._queue.prepare)
        if self._wiki is None:
            await self._run(self._queue.discard_drafts)
        await self._recover_moves()
        await self._index_wiki()
        items = await self._pending()
        await self._report_stale(items)
        return items

    async def raise_due(self, items: Sequence[Item]) -> None:
        await self._compare_instructions()
        if (room := self._limits.max_open - len(items)) <= 0:
            return
        written = {item.fingerprint for item in items}  # perhaps just before a crash
        for candidate in await self._ports.memory.ask(BestCandidates(room)):
            if candidate.fingerprint not in written:
                await self._write(candidate)
            await self._ports.memory.ask(MarkRaised(candidate.proposal.key, candidate.fingerprint))

    async def propose(self, request: ProposeRule) -> Queued:
        """Raise a rule at once, whatever the caps, or add its quotation to the item that waits."""
        text = " ".join(request.text.split())
        if not 0 < len(text) <= _MAX_RULE:
            raise BadInput(f"a rule must be a sentence or two, of at most {_MAX_RULE} characters")
        proposed = await self._ports.memory.ask(
            StoreProposedRule(redact(text), redact(request.quote[:_MAX_REASON]), request.project)
        )
        if (candidate := proposed.candidate) is None:
            return Queued(None, reason="this rule is in force already")
        await self._run(self._queue.prepare)
        ids = set(candidate.proposal.memories)
        waiting = (i for i in await self._pending() if i.type == "note" and ids & {*i.memories})
        if item := next(waiting, None):
            known = await self._resolver.known()
            join = partial(with_quotations, memories=candidate.memories, known=known)
            await self._run(self._queue.rewrite, item.filename, join)
            queued = Queued(item.filename)
        elif proposed.was_raised:
            return Queued(None, reason="the person has decided on this rule before")
        else:
            queued = Queued(await self._write(candidate), is_new=True)
        raised = MarkRaised(candidate.proposal.key, candidate.fingerprint, is_asked_for=True)
        await self._ports.memory.ask(raised)
        return queued

    async def listing(self) -> list[PendingItem]:
        items, at = await self._as_they_stand(await self._pending()), now()
        return await self._run(
            lambda: [pending_item_of(i, at, self._limits.stale_days) for i in items]
        )

    async def open(self, filename: str) -> dict[str, object]:
        item, page, path = await self._run(self._queue.open, filename)
        [item] = await self._as_they_stand([item])
        evidence = await self._run(
            evidence_of, page._replace(body=await self._run(redact, page.body))
        )
        return {
            **msgspec.structs.asdict(pending_item_of(item, now(), self._limits.stale_days)),
            **msgspec.structs.asdict(evidence),
            "memories": item.memories,
            "effect": EFFECTS[item.type],
            "path": path,
            "keep": item.keep,
            "project": page.text("project_id") or page.text("project"),
            "wording": await self._run(wording_of, page),
            "version": await self._run(version_of, page),
        }

    async def edit(self, request: EditItem) -> None:
        reword = partial(reworded, wording=request.text, version=request.version)
        await self._run(self._queue.rewrite, request.filename, reword)

    async def decide(self, decision: Decision) -> Decided:
        await self._recover_moves()
        promoted = decision.filenames if isinstance(decision, Promote) else ()
        subjects = await self._subjects(await self._run(self._queue.named, promoted))
        given = decision.decided_at if isinstance(decision, Undo) else decision.at
        at = _timestamp(given.timestamp() if given else now())
        try:
            moved = await self._run(self._move, decision, at, subjects)
        except BadInput:
            moved = self.recovered
            if not moved or {os.path.basename(f.origin) for f in moved} != {*decision.filenames}:
                raise
        except OSError:
            with suppress(OSError):
                await self._recover_moves()
            raise
        warnings = await self._apply(moved)
        op = decision.__struct_config__.tag
        self._ports.log.info("items_decided", decision=op, count=len(moved))
        return Decided([f"{self._queue.root.name}/{each.path}" for each in moved], warnings)

    async def unsent(self, request: ReadBrain) -> list[SyncRecord]:
        """Pages and decisions for the sync actor to send, each with the id of its project."""
        changes = await self._run(self._synced.changes, request.bases)
        named = {record.project for record in changes}
        ids = {one: one and await self._resolver.of_argument(one) for one in named}
        wanted = (one for one in changes if ids[one.project] not in request.left_out)
        return [replace(one, project=ids[one.project]) for one in wanted][:_PAGES_PER_BATCH]

    async def take_in(self, request: WriteBrain) -> None:
        await self._run(self._synced.take_in, request.records)
        await self.refresh()

    async def _write(self, candidate: ProposalCandidate) -> str:
        text = await self._run(text_of, candidate, _timestamp(now()), await self._resolver.known())
        filename = await self._run(self._queue.add, filename_of(candidate.proposal), text)
        self._inbox.post(TriageStatus(await self._run(self._queue.count)))
        self._ports.log.info("item_raised", type=candidate.proposal.type)
        return filename

    def _move(
        self, decision: Decision, at: str, subjects: dict[str, ItemSubject]
    ) -> list[MovedItem]:
        if not decision.filenames:
            raise BadInput("no file was named; `riffle pending` lists the queue")
        match decision:
            case Promote():
                return self._queue.promote(
                    decision.filenames, at, decision.keep, decision.scope, subjects
                )
            case Reject():
                if len(decision.reason or "") > _MAX_REASON:
                    raise BadInput(f"a reason may be {_MAX_REASON:,} characters; shorten it")
                return self._queue.reject(decision.filenames, at, redact(decision.reason or ""))
            case Undo():
                return self._queue.undo(decision.filenames, at if decision.decided_at else None)
            case _:
                assert_never(decision)

    async def _recover_moves(self) -> None:
        if (moved := await self._run(self._queue.mend)) is not None:
            await self._apply(moved)
            self._ports.log.warning("moves_mended", standing=len(moved))
            self.recovered = moved

    async def _apply(self, moved: Sequence[MovedItem]) -> list[str]:
        """Apply the moves to the store. The journal is kept until then, in case of a crash."""
        # An item that a person wrote has no fingerprint, and is known by where it was filed.
        promoted = [each for each in moved if each.folder in (WIKI, APPLIED)]
        effects = RecordDecisions(
            {each.item.fingerprint or each.path: each.item for each in promoted},
            tuple(each.item.fingerprint or each.origin for each in moved if each.folder == RAW),
        )
        warnings = await self._ports.memory.ask(effects)
        await self._index_wiki()
        self._inbox.post(TriageStatus(await self._run(self._queue.count)))
        await self._run(self._queue.close)
        return warnings

    async def _subjects(self, items: Sequence[Item]) -> dict[str, ItemSubject]:
        ids = tuple(i.memories[0] for i in items if i.memories and i.type in ("note", "merge"))
        return await self._ports.memory.ask(GetSubjects(ids)) if ids else {}

    async def _as_they_stand(self, items: Sequence[Item]) -> list[Item]:
        subjects = await self._subjects(items)
        return [as_it_stands(i, subjects.get(next(iter(i.memories), ""))) for i in items]

    async def _compare_instructions(self) -> None:
        projects = await self._ports.memory.ask(RulesByProject())
        for clashes in await self._run(self._clashes.find, projects):
            await self._ports.memory.ask(clashes)

    async def _pending(self) -> list[Item]:
        items = await self._run(self._queue.pending)
        self._inbox.post(TriageStatus(len(items)))
        return items

    async def _index_wiki(self) -> None:
        """Index the wiki pages that changed."""
        if self._wiki is None:
            self._wiki = Wiki(self._queue.root / WIKI, await self._ports.memory.ask(IndexedPages()))
        changed = await self._run(self._wiki.changed)
        for start in range(0, len(changed), _PAGES_PER_BATCH):
            pages = await self._run(self._wiki.read, changed[start : start + _PAGES_PER_BATCH])
            named = {draft.project for drafts in pages.values() for draft in drafts}
            ids = {one: one and await self._resolver.of_argument(one) for one in named}
            for drafts in pages.values():
                drafts[:] = [replace(draft, project=ids[draft.project]) for draft in drafts]
            await self._ports.memory.ask(IndexPages(pages))
            self._wiki.mark_indexed(pages)

    async def _report_stale(self, items: Sequence[Item]) -> None:
        days = self._limits.stale_days
        oldest_fresh = now() - days * DAY
        stale = sum(item.since < oldest_fresh for item in items)
        if stale != self._stale:
            have = "1 item has" if stale == 1 else f"{stale:,} items have"
            message = f"{have} waited for a decision for more than {days:g} days."
            action = "Run `riffle review`, or clear them with `riffle reject --stale`."
            report = (
                Insight("stale_queue", message, action) if stale else InsightCleared("stale_queue")
            )
            await self._ports.metacognition.send(report)
            self._stale = stale


def _timestamp(time: float) -> str:
    return moment(time).isoformat(timespec="milliseconds").replace("+00:00", "Z")
