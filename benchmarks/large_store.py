"""Builds a store of any size without the pipeline or the model, which would take a day."""

import os
import random
from contextlib import closing, contextmanager
from datetime import datetime
from itertools import count, islice

import numpy as np

from riffle.domain.search.passages import passages_of
from riffle.messages.memories import Draft
from riffle.messages.search import Embedded
from riffle.storage.sqlite.database import open_for_writing
from riffle.storage.sqlite.store import Store

from .harness import MODEL, Scratch, scratch

PROJECTS = 20
AT_ONCE = 5000
NOISE = 0.03  # in each of a vector's numbers: copies of one turn have a cosine of about 0.75


def copies(talks):
    """The conversations over and over, with one word changed in each turn.

    With each comes the index of the turn that it is a copy of. Projects take turns by session.
    """
    chance = random.Random(0)
    turns = [turn for talk in talks for turn in talk.turns]
    words = [word for turn in turns for word in turn["text"].split()]
    sessions = {}
    for copy in count():
        for index, turn in enumerate(turns):
            said = turn["text"].split()
            said[chance.randrange(len(said))] = chance.choice(words)
            session = f"{turn['project']}-{turn['session']}-{copy}"
            project = f"project-{sessions.setdefault(session, len(sessions)) % PROJECTS}"
            yield index, turn | {"text": " ".join(said), "session": session, "project": project}


def original_vectors(talks, model):
    return np.array([model.embed(passages_of(t["text"]))[0] for talk in talks for t in talk.turns])


def noisy(vectors, chance):
    rows = vectors + NOISE * chance.standard_normal(vectors.shape, np.float32)
    return rows / np.linalg.norm(rows, axis=1, keepdims=True)


def fill(place, talks, model, size):
    """Each memory's vector is that of its original, with noise."""
    place.start()
    names = [f"project-{number}" for number in range(PROJECTS)]
    rules = [{"type": "statement", "text": "Use uv instead of pip", "project": n} for n in names]
    stored = place.client.inject(rules)
    ids = {
        n: place.client.show(s["memory"])["project_id"] for n, s in zip(names, stored, strict=True)
    }
    place.client.status(wait=True)
    place.stop()
    originals, chance = original_vectors(talks, model), np.random.default_rng(0)
    supply = islice(copies(talks), size)
    with closing(Store(db := open_for_writing(place.client.home.database))) as store:
        db.execute("PRAGMA cache_size = -500000")
        while batch := list(islice(supply, AT_ONCE)):
            with store.transaction(durable=False):
                for _, turn in batch:
                    store.memories.add(_draft(turn, ids[turn["project"]]))
                store.memories.added.clear()
                db.flush()
                newest = "SELECT memory, revision FROM journal ORDER BY revision DESC LIMIT ?"
                entries = db.execute(newest, [len(batch)]).fetchall()[::-1]
                rows = noisy(originals[[index for index, _ in batch]], chance)
                pairs = zip(entries, rows, strict=True)
                vectors = [Embedded(*entry, 1, row.tobytes()) for entry, row in pairs]
                store.vectors.save(model.fingerprint, vectors)


@contextmanager
def store_of(size, talks, model, cache):
    """A stopped service with `size` memories and its index. In `cache` it is built only once."""
    with scratch(model__name=MODEL) as place:
        if cache:
            place = Scratch(cache / f"store-{size}", {"model__name": MODEL})
        try:
            if not os.path.exists(place.client.home.database):
                fill(place, talks, model, size)
            place.start()
            place.client.status(wait=True)
            place.stop()
            yield place
        finally:
            place.stop()


def _draft(turn, project):
    return Draft(
        kind="turn",
        text=turn["text"],
        source="import",
        created_at=datetime.fromisoformat(turn["at"]).timestamp(),
        importance=20,
        project=project,
        session=turn["session"],
        speaker=turn["speaker"],
    )
