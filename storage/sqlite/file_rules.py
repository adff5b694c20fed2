"""Keeps a memory of each line of an instruction file that disagrees with a stored rule.

The memory gives the conflict its second side. It goes when the line does.
"""

from ...domain.rules import proposals
from ...domain.rules.precedence import in_force
from ...messages.memories import Draft
from ...messages.rules import ProjectRules, RecordFileClashes, RulesByProject
from .handlers import Transaction, handles
from .rulings import make_rule

_IMPORTANCE = 60


@handles(RulesByProject)
def _by_project(tx: Transaction, _: RulesByProject) -> list[ProjectRules]:
    rules = tx.store.rules
    rules.expire(tx.now)
    return [
        ProjectRules(
            project,
            folders=tuple(filter(None, [tx.store.projects.folder_of(project)])),
            rules=in_force(rules.active(project, tx.now)),
            file_rules=rules.from_files(project),
        )
        for project in rules.projects()
    ]


@handles(RecordFileClashes)
def _record(tx: Transaction, request: RecordFileClashes) -> None:
    store = tx.store
    if request.gone:
        store.memories.remove(request.gone)
    for line, stored in request.clashes:
        draft = Draft(
            kind="statement",
            text=line.parsed.text,
            source="file",
            created_at=min(line.at, tx.now),
            importance=_IMPORTANCE,
            project=request.project,
            title=line.path,
        )
        if (rule := store.rules.get(stored)) is None:
            continue
        known = store.rules.from_files(request.project)
        side = next((own for own in known if own.parsed.claim == line.parsed.claim), None)
        if side is None and (memory := store.memories.add(draft)):
            side = make_rule(
                store, memory, line.parsed, "file", draft.created_at, tx.now, is_sure=False
            )
        if side:
            store.memories.relate(side.id, "contradicts", rule.id)
            store.proposals.offer(proposals.for_clash(rule, side, line.path), tx.now)
