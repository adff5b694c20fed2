"""Developers' own notes, docs, commits and sessions, each with questions and their answers.

The texts stay in their repositories. `data/search-questions.csv` has the questions, which a model
wrote and labelled from the texts before any search was run.
"""

import csv
import subprocess
import tempfile
from collections import defaultdict
from dataclasses import dataclass
from datetime import datetime
from pathlib import Path

from riffle.adapters.hosts.transcripts import events_in
from riffle.domain.text.sections import sections_of
from riffle.messages.events import Turn
from riffle.messages.memories import Draft

from .recall_inputs import conversations

DATA = Path(__file__).with_name("data")
TIL_FOLDERS = """python sqlite github-actions macos pytest github django javascript bash docker aws
jq git postgresql npm linux zsh uv homebrew fly cloudflare""".split()  # noqa: SIM905
# The commit that the questions were written for, and the folders that are read.
NOTES = {
    "jwworth/til": ("5928a20", None),
    "thoughtbot/til": ("c69a5f7", None),
    "charliegerard/dev-notes": ("785094e", None),
    "simonw/til": ("8d908b6", TIL_FOLDERS),
    "encode/httpx": ("ae1b9f6", ["docs", "CHANGELOG.md", "README.md"]),
}
COMMITS = {"entireio/cli": "f446dcfc", "encode/httpx": "ae1b9f6"}
STATEMENTS = ("developer-recall.csv", "developer-paraphrases.csv")
NOW = 1_800_000_000.0


@dataclass
class Collection:
    """`sources` names the file, commit or session of each draft. An answer is such a name."""

    name: str
    drafts: list[Draft]
    sources: list[str]
    questions: list[tuple[str, set[str]]]  # no answers if the collection has none

    @property
    def kind(self):
        return self.drafts[0].kind


def collections(repositories):
    """`repositories` holds a clone of each as OWNER+NAME/repo."""
    if not repositories:
        raise SystemExit(
            "give --repositories a folder with the clones that docs/benchmarks.md names"
        )
    questions = defaultdict(list)
    for row in _rows("search-questions.csv"):
        questions[row["collection"]].append((row["question"], set(row["answers"].split())))
    blobs = {name: ids for name, ids in session_blobs().items() if f"{name} sessions" in questions}

    def git(name):
        folder = repositories / name.replace("/", "+") / "repo"
        return lambda *arguments: subprocess.check_output(["git", "-C", folder, *arguments])

    found = {name: _notes(git(name), *where) for name, where in NOTES.items()}
    found |= {f"{name} commits": _commits(git(name), head) for name, head in COMMITS.items()}
    found |= {f"{name} sessions": _turns(git(name), ids) for name, ids in blobs.items()}
    for name, pairs in found.items():
        drafts, sources = map(list, zip(*pairs, strict=True))
        yield Collection(name, drafts, sources, questions[name])
    for name in STATEMENTS:
        cases = _rows(name)
        texts = [case["memory"] for case in cases if case["memory"]]
        asked = [(case["query"], {case["memory"]} - {""}) for case in cases]
        yield Collection(name, [_draft("statement", text) for text in texts], texts, asked)


def session_blobs():
    """By repository, the git blobs that hold its public sessions."""
    blobs = defaultdict(list)
    for row in _rows("search-sessions.csv"):
        blobs[row["repository"]].append(row["blob"])
    return blobs


def locomo(options):
    """The first five conversations. The others are kept for checking."""
    for talk in conversations(options)[:5]:
        drafts = [
            _draft(
                "turn",
                turn["text"],
                speaker=turn["speaker"],
                session=turn["session"],
                created_at=datetime.fromisoformat(turn["at"]).timestamp(),
            )
            for turn in talk.turns
        ]
        questions = [(text, set(map(str, turns))) for text, turns in talk.questions]
        yield Collection(f"LoCoMo {talk.name}", drafts, [*map(str, range(len(drafts)))], questions)


def ordinary_prompts():
    """What people type to an agent all day, and no note bears on."""
    return (DATA / "ordinary-prompts.txt").read_text().splitlines()


def _rows(name):
    with (DATA / name).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def _draft(kind, text, **fields):
    source = {"statement": "user", "turn": "import"}.get(kind, "file")
    fields = {"created_at": NOW, "importance": 40} | fields
    return Draft(kind=kind, text=text, source=source, **fields)


def _notes(git, commit, folders):
    for path in git("ls-tree", "-r", "--name-only", commit, *folders or ()).decode().splitlines():
        if path.endswith(".md") and (folders or "/" in path):
            text = git("show", f"{commit}:{path}").decode(errors="replace")
            for position, section in enumerate(sections_of(text)):
                title = " › ".join(section.trail) or None
                yield (
                    _draft("document", section.text, title=title, path=path, position=position),
                    path,
                )


def _commits(git, head):
    for record in git("log", "-1000", "-z", "--format=%H %at %B", head).decode().split("\0")[:-1]:
        name, time, message = record.split(" ", 2)
        yield _draft("commit", message.strip(), created_at=float(time)), name[:8]


def _turns(git, blobs):
    turns = {}
    with tempfile.TemporaryDirectory() as folder:
        for blob in blobs:
            (path := Path(folder, f"{blob}.jsonl")).write_bytes(git("cat-file", "blob", blob))
            turns = {one.id: one for one in events_in(path) if isinstance(one, Turn)} | turns
    for turn in sorted(turns.values(), key=lambda turn: turn.time):
        about = {"speaker": turn.speaker, "session": turn.session, "created_at": turn.time}
        yield _draft("turn", turn.text, **about), turn.session[:8]
