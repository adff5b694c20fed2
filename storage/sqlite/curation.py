"""Serves `rules`, `edit`, `pin`, `unpin` and `retire`."""

from collections import Counter

from msgspec.structs import asdict, replace

from ...base.errors import BadInput
from ...config import limits
from ...domain.rules.parsing import as_rule
from ...domain.rules.precedence import in_force
from ...domain.text.length import one_line
from ...domain.text.redaction import redact
from ...messages.events import moment
from ...messages.learning import SetFix
from ...messages.memories import Memory
from ...messages.rules import (
    EditMemory,
    ListRules,
    PinRule,
    RetireRule,
    Rule,
    RuleMemory,
    UnpinRule,
)
from .handlers import Transaction, handles
from .learning.recorder import FailureRecorder
from .rulings import ORIGINS, approve, make_rule
from .store import Store


@handles(ListRules)
def _list(tx: Transaction, request: ListRules) -> dict[str, list[RuleMemory]]:
    store = tx.store
    store.rules.expire(tx.now)
    every = store.rules.listing(request.project)
    times = Counter((rule.project, rule.parsed.claim) for rule in every)
    projects = [request.project] if request.project else dict.fromkeys(r.project for r in every)
    shown = {
        rule.id: rule
        for project in projects
        for rule in in_force(store.rules.active(project, tx.now))
    }
    if request.all:
        told = {rule.parsed.claim for rule in shown.values()}
        for rule in every:  # a teammate's that is not told waits for the person's decision
            waits = rule.is_teammates and rule.state == "active" and rule.parsed.claim not in told
            shown[rule.id] = replace(rule, state="unconfirmed") if waits else rule
    return {
        "rules": [
            _as_memory(store, rule, times[rule.project, rule.parsed.claim])
            for rule in shown.values()
        ]
    }


@handles(EditMemory)
def _edit(tx: Transaction, request: EditMemory) -> Memory:
    store = tx.store
    memory = store.memories.find(request.id)
    if request.text is None and request.fix is None and not (request.until or request.undated):
        raise BadInput("nothing to change; give a text, a fix or a date")
    if memory.author:
        remedy = f"`riffle remember --correction-of {memory.id}` puts your own in its place"
        raise BadInput(f"{memory.id} is {memory.author}'s to edit; {remedy}")
    if request.fix is not None:
        if memory.kind != "failure":
            raise BadInput(f"{memory.id} is a {memory.kind}, and only a failure has a fix")
        store.memories.update(memory.id, approved=True)
        FailureRecorder(tx).set_fix(SetFix(memory.id, _cleaned(request.fix) or None, kind="given"))
    if request.text is not None:
        _reword(tx, memory, _cleaned(request.text))
        if memory.kind == "failure":  # its title is the line that agents are told
            store.memories.update(memory.id, title=one_line(_cleaned(request.text), 200))
    if request.until or request.undated:
        _date(tx, _rule(store, memory), request.until.timestamp() if request.until else None)
    store.rules.refresh_copies([memory.id])
    return _current(store, memory.id)


@handles(PinRule)
def _pin(tx: Transaction, request: PinRule) -> Memory:
    """Pinning is a person's approval, so it also brings a rule, or a statement, into force."""
    store = tx.store
    memory = store.memories.find(request.id)
    if memory.superseded:
        raise BadInput(f"{memory.id} has been superseded; `riffle show {memory.id}` says by what")
    if memory.kind in ("statement", "correction") and not store.rules.get(memory.id):
        origin = ORIGINS.get(memory.source, "remembered")
        make_rule(store, memory.id, as_rule(memory.text), origin, tx.now, tx.now, is_sure=False)
    rule = _rule(store, memory)
    if rule.state != "active" or not rule.is_personal:
        approve(store, rule, tx.now)
    store.memories.update(memory.id, approved=True)
    store.rules.update(memory.id, tx.now, pinned=True)
    return _current(store, memory.id)


@handles(UnpinRule)
def _unpin(tx: Transaction, request: UnpinRule) -> Memory:
    store = tx.store
    rule = _rule(store, store.memories.find(request.id))
    for repeat in store.rules.repeats(rule):
        if repeat.pinned:
            store.rules.update(repeat.id, tx.now, pinned=False)
    return _current(store, rule.id)


@handles(RetireRule)
def _retire(tx: Transaction, request: RetireRule) -> Memory:
    store = tx.store
    memory = store.memories.find(request.id)
    claim = list(filter(None, map(store.rules.get, store.rules.same_claim(memory.id))))
    for rule in claim if memory.kind == "note" and claim else [_rule(store, memory), *claim]:
        store.rules.update(rule.id, tx.now, state="retired", pinned=False)
    return _current(store, memory.id)


def _reword(tx: Transaction, memory: Memory, text: str) -> None:
    store = tx.store
    if memory.kind not in ("statement", "correction"):
        remedy = {
            "failure": "give --fix to change its fix",
            "note": f"edit {memory.path}",
            "document": f"edit {memory.path}",
        }.get(memory.kind, "`riffle forget` removes it")
        raise BadInput(f"the text of a {memory.kind} cannot be edited here; {remedy}")
    if not text:
        raise BadInput("the new text is empty; `riffle retire` or `riffle forget` removes a rule")
    rule = store.rules.get(memory.id)
    if rule and rule.origin == "file":
        raise BadInput(f"{memory.id} is a line of an instruction file; edit {memory.title}")
    if rule and rule.state in ("active", "unconfirmed"):
        approve(store, rule, tx.now, text=text)
    else:
        store.memories.update(memory.id, text=text, approved=True)
        store.rules.parse_again(memory=memory.id)
        store.recurrence.claims.reworded(memory.id)


def _date(tx: Transaction, rule: Rule, until: float | None) -> None:
    for repeat in tx.store.rules.repeats(rule):
        tx.store.rules.update(repeat.id, tx.now, until=until)
    if rule.state == "expired" and (until is None or until > tx.now):
        approve(tx.store, tx.store.rules.get(rule.id) or rule, tx.now)
    tx.store.rules.expire(tx.now)


def _cleaned(text: str) -> str:
    if len(text.encode()) > limits.STATEMENT_BYTES:
        raise BadInput(f"a text may be {limits.STATEMENT_BYTES:,} bytes; shorten it")
    return redact(text).strip()


def _rule(store: Store, memory: Memory) -> Rule:
    rule = store.rules.get(memory.id)
    if rule is None or rule.origin == "file":
        raise BadInput(
            f"{memory.id} is a {memory.kind}, and no stored rule; `riffle rules` lists those"
        )
    return rule


def _current(store: Store, memory: str) -> Memory:
    rule = store.rules.get(memory)
    if rule is None:
        return store.memories.find(memory)
    return _as_memory(store, rule, len(store.rules.repeats(rule)) or 1)


def _as_memory(store: Store, rule: Rule, times_said: int) -> RuleMemory:
    return RuleMemory(
        **asdict(store.memories.find(rule.id)),
        state=rule.state,
        pinned=rule.pinned,
        until=None if rule.until is None else moment(rule.until),
        origin=rule.origin,
        scope="global" if rule.is_global else "project",
        times_said=times_said,
    )
