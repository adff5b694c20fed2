from datetime import UTC, datetime

import msgspec
from hypothesis import given
from hypothesis import strategies as st

from riffle.domain.text import frontmatter
from riffle.domain.triage.item_text import filename_of, scrubbed, text_of
from riffle.domain.triage.items import evidence_of, item_of, notes_of, pending_item_of
from riffle.messages.memories import Memory
from riffle.messages.triage import Proposal, ProposalCandidate

PIECES = [
    "## Evidence",
    "\n",
    "\r",
    "---",
    "- `a1` x",
    "  > ",
    "```",
    "Fix: ",
    "word",
    "../",
    "日本",
]
PIECES += ["**Why:** ", "riffle: 1", "created: 0001-01-01", "date: 9999-12-31", "type: ", "[", " "]
PIECES += ['title: "\\ud800\\0"']
texts = st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join).filter(str.strip)


def memory(id, text, kind="statement", fix=None):
    blank = dict.fromkeys(Memory.__struct_fields__)
    at = datetime(2026, 1, 1, tzinfo=UTC)
    known = {"source": "user", "created_at": at, "occurrences": 1, "project": "/code/shop"}
    return Memory(**blank | known | {"id": id, "text": text, "kind": kind, "fix": fix})


@given(texts, texts, texts, st.sampled_from(["statement", "failure"]))
def test_any_text_makes_an_item_that_reads_back_and_can_be_forgotten_whole(title, text, echo, kind):
    proposal = Proposal(key="k", type="note", title=title, reason=title)
    subject = memory("a1", text, kind, fix=echo)
    written = text_of(ProposalCandidate(proposal, (subject, memory("b2", echo)), "f"), "2026-01-01")
    written = written.replace("\r\n", "\n").replace("\r", "\n")  # as every file is read
    page = frontmatter.read(written)
    item = item_of(filename_of(proposal), page, 0)
    assert (item.problem, item.memories) == (None, ("a1", "b2"))
    assert "/" not in item.filename
    assert [quotation.id for quotation in evidence_of(page).evidence] == ["a1", "b2"]
    assert scrubbed(written, {"a1": subject}) is None


@given(texts, texts, st.floats(-1e18, 1e18))
def test_any_file_can_be_listed_and_indexed(block, body, modified):
    page = frontmatter.read(f"---\n{block}\n---\n{body}")
    item = pending_item_of(item_of("a.md", page, modified), 1e9, 30)
    assert item.title
    assert item.age_days >= 0
    assert msgspec.json.encode([item, notes_of("a.md", page, None, modified)])


def test_a_file_from_a_later_format_is_not_acted_on():
    page = frontmatter.read("---\nriffle: 2\ntype: merge\n---\n")
    assert "another version" in item_of("a.md", page, 0).problem
