"""LoCoMo's conversations and questions, and the plain searches that Riffle is compared with."""

import json
import re
import sqlite3
from dataclasses import dataclass
from datetime import UTC, datetime

from riffle.domain.search.english import STOP_WORDS


@dataclass
class Conversation:
    """`turns` are events to inject. A question comes with the indexes of its evidence."""

    name: str
    turns: list[dict]
    questions: list[tuple[str, set[int]]]


def conversations(options):
    files = sorted(options.data.glob("locomo*.json")) if options.data else []
    if not files:
        raise SystemExit("give --data a folder that holds locomo10.json, from snap-research/LoCoMo")
    return [_conversation(sample) for sample in json.loads(files[0].read_bytes())]


def _conversation(sample):
    talk, turns, index = sample["conversation"], [], {}
    for session in (key for key in talk if re.fullmatch(r"session_\d+", key)):
        at = datetime.strptime(talk[f"{session}_date_time"], "%I:%M %p on %d %B, %Y")  # noqa: DTZ007
        for turn in talk[session]:
            index[turn["dia_id"]] = len(turns)
            turns.append(
                {
                    "type": "turn",
                    "text": " ".join(filter(None, (turn["text"], turn.get("blip_caption")))),
                    "speaker": turn["speaker"],
                    "session": session,
                    "project": sample["sample_id"],
                    "at": at.replace(tzinfo=UTC).isoformat(),
                }
            )
    questions = []
    for asked in sample["qa"]:
        named = re.findall(r"D\d+:\d+", " ".join(asked["evidence"]))
        # Category 5 asks what the conversation does not say.
        if (evidence := {index[id] for id in named if id in index}) and asked["category"] < 5:
            questions.append((asked["question"], evidence))
    return Conversation(sample["sample_id"], turns, questions)


class PlainBM25:
    """SQLite's FTS5 as it comes: any of the query's words, stemmed, best ten by BM25."""

    def __init__(self, texts):
        self._db = sqlite3.connect(":memory:")
        self._db.execute("CREATE VIRTUAL TABLE plain USING fts5 (text, tokenize = porter)")
        self._db.executemany("INSERT INTO plain (rowid, text) VALUES (?, ?)", enumerate(texts))

    def search(self, query, leave_out=STOP_WORDS):
        words = [word for word in re.findall(r"\w+", query.lower()) if word not in leave_out]
        rows = self._db.execute(
            "SELECT rowid FROM plain WHERE plain MATCH ? ORDER BY rank LIMIT 10",
            [" OR ".join(f'"{word}"' for word in words) or '""'],
        )
        return [index for (index,) in rows]


class PlainVectors:
    """The best ten by cosine, with the model that Riffle uses."""

    def __init__(self, model, texts):
        self._model, self._vectors = model, model.embed(texts)

    def search(self, query):
        return (-self._vectors @ self._model.embed_query(query)).argsort()[:10].tolist()
