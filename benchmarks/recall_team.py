"""`recall --team` over a large team's shared memories: its time, and what its indexes miss."""

import random
import statistics
import time
from contextlib import closing

import msgspec

from riffle.adapters.model.onnx import load
from riffle.messages.projects import Project
from riffle.messages.sync import MemoryCopy
from riffle.storage.postgres.exchange import vector_literal
from riffle.storage.postgres.search import TeamQuery, search_team
from riffle.storage.postgres.server import Server

from .harness import MODEL, Figure, Report, main, percentile, scratch
from .sync import MEMBERS, team_server
from .team_inputs import sentences, vectors_of

PROJECTS = 50
SETTINGS = {"shared_buffers": "1GB", "maintenance_work_mem": "1GB", "max_wal_size": "4GB"}


def fill(admin, texts, fingerprint, vectors):
    """As members' pushes would, but with the HNSW index built at the end, which is far quicker."""
    [(index,)] = admin.execute("SELECT pg_get_indexdef('riffle.shared_by_meaning'::regclass)")
    admin.execute("DROP INDEX riffle.shared_by_meaning")
    admin.execute("CREATE TEMP TABLE given (n int, owner name, text text, body text, v vector)")
    with admin.cursor().copy("COPY given FROM STDIN") as copy:
        for number, (text, vector) in enumerate(zip(texts, vectors, strict=True)):
            body = MemoryCopy(
                kind="statement", text=text, source="user", created_at=0, importance=50
            )
            row = MEMBERS[1 + number % 19], text, msgspec.json.encode(body).decode()
            copy.write_row((number, *row, vector_literal(vector.tobytes())))
    admin.execute(
        """INSERT INTO riffle.shared
           SELECT owner, lpad(to_hex(n), 12, '0'), 'project-' || n %% %s, n + 1, 'statement', %s,
                  to_tsvector('english', text), body, v FROM given""",
        [PROJECTS, fingerprint],
    )
    feeds = admin.execute("SELECT owner, project, max(version) FROM riffle.shared GROUP BY 1, 2")
    for owner, name, version in feeds.fetchall():
        row = owner, name, version, name, msgspec.json.encode(Project(name, name)).decode()
        admin.execute("INSERT INTO riffle.feeds VALUES (%s, %s, %s, %s, %s)", row)
    admin.execute(index)
    admin.execute("VACUUM ANALYZE")
    admin.execute("CHECKPOINT")


def questions_from(texts):
    """Sentences that are not stored: half of them whole, and half cut to two to six words."""
    dice, questions = random.Random(1), []
    for number, words in enumerate(text.split() for text in texts):
        length = dice.randint(2, 6) if number % 2 else len(words)
        start = dice.randrange(max(len(words) - length, 0) + 1)
        questions.append(" ".join(words[start : start + length]))
    return questions


def timed(work, *arguments, **options):
    start = time.perf_counter()
    return work(*arguments, **options), (time.perf_counter() - start) * 1000


def compare(server, database, questions):
    """The milliseconds of `recall --team` and of exact search, and the share of its ten found."""
    model, url = load(MODEL), server.url(MEMBERS[0], database)
    with scratch() as place:
        place.start()
        place.client.request("sync_join", url=url)
        place.client.request("sync_now")
        place.client.recall("a first query loads the model", team=True, patience=120)
        answers = [timed(place.client.recall, one, team=True, min_score=0) for one in questions]
    assert not any(answer["keywords_only"] or answer["team_problem"] for answer, _ in answers)
    shares, exact_ms = [], []
    with closing(Server(url)) as direct:
        for question, (answer, _) in zip(questions, answers, strict=True):
            query = TeamQuery(
                question, 10, model.fingerprint, model.embed_query(question).tobytes()
            )
            best, taken = timed(search_team, direct, query, exact=True)
            shares.append(len({m.id for m in best} & {h["id"] for h in answer["hits"]}) / len(best))
            exact_ms.append(taken)
    return [taken for _, taken in answers], exact_ms, statistics.mean(shares)


def measure(options):
    count, asked = (5000, 20) if options.quick else (200_000, 200)
    texts = sentences(options.repositories, count + asked)
    fingerprint, vectors = vectors_of(texts[:count])
    with team_server(**SETTINGS) as (server, database), server.connect("admin", database) as admin:
        fill(admin, texts[:count], fingerprint, vectors)
        [(size,)] = admin.execute("SELECT pg_total_relation_size('riffle.shared')")
        taken, exact, found = compare(server, database, questions_from(texts[count:]))
    method = f"""
        {count:,} different sentences from public repositories, embedded by the default model, are
        loaded as shared by 19 members in {PROJECTS} projects. The server is on this machine, with
        1 GB of `shared_buffers`. A twentieth member asks {asked} other sentences, half of them cut
        to a few words, through the Python client. The time includes embedding the query. Exact
        search gives every row the same score, with no index.
        """
    return Report(
        "Recall on the team's server",
        method,
        [
            Figure("`recall --team`, p50", percentile(taken, 0.5), "ms"),
            Figure(
                "`recall --team`, p95",
                percentile(taken, 0.95),
                "ms",
                at_most=100,
                baseline=f"exact search: {percentile(exact, 0.95):,.0f} ms",
            ),
            Figure("Of exact search's top ten", found * 100, "%", at_least=95),
            Figure("On the server, each shared memory takes", round(size / count), "bytes"),
        ],
    )


if __name__ == "__main__":
    main(measure)
