"""How often recall finds the turns that answer LoCoMo's questions."""

from collections import defaultdict
from statistics import fmean

from riffle.domain.search.stages import STAGES

from .harness import MODEL, Figure, Plot, Report, Table, main, scratch
from .recall_inputs import PlainBM25, PlainVectors, conversations
from .search_bench import CachedModel

# Two stages play no part here: every question names its project, and every memory is a turn.
ADDED_IN_TURN = [*(stage for stage in STAGES if stage not in ("jargon", "project")), "variety"]
TARGETS = {"R@10": 0.84, "MRR": 0.62, "hit@1 by session": None, "R@5 by session": None}
WHOLE = f"+ {ADDED_IN_TURN[-1]}"


def marks(found, evidence, turns):
    """R@10 and the reciprocal rank by turn; then hit@1 and R@5 by session, as peers report them."""
    ranks = [rank for rank, turn in enumerate(found[:10], 1) if turn in evidence]
    wanted = {turns[turn]["session"] for turn in evidence}
    sessions = list(dict.fromkeys(turns[turn]["session"] for turn in found))
    return (
        len(ranks) / len(evidence),
        1 / ranks[0] if ranks else 0,
        float(bool(wanted.intersection(sessions[:1]))),
        len(wanted.intersection(sessions[:5])) / len(wanted),
    )


def means(rows):
    return [fmean(column) for column in zip(*rows, strict=True)]


def searches(client, talk, outcomes, model):
    """Each way of searching one conversation, by name. Each gives the indexes of turns."""
    texts = [f"{turn['speaker']}: {turn['text']}" for turn in talk.turns]
    index = {outcome["memory"]: number for number, outcome in enumerate(outcomes)}

    def riffle(without):
        flags = {"project": talk.name, "min_score": 0, "without": without}
        return lambda query: [index[hit["id"]] for hit in client.recall(query, **flags)["hits"]]

    yield "plain BM25", PlainBM25(texts).search
    yield "plain vectors", PlainVectors(model, texts).search
    for number, stage in enumerate(ADDED_IN_TURN, 1):
        yield f"+ {stage}" if number > 1 else f"Riffle: {stage}", riffle(ADDED_IN_TURN[number:])


def measure(options):
    talks = conversations(options)[: 1 if options.quick else None]
    model, results = CachedModel(options.cache), defaultdict(dict)
    with scratch(model__name=MODEL) as place:
        place.start()
        stored = [place.client.inject(talk.turns) for talk in talks]
        assert place.client.status(wait=True)["model"] == MODEL
        for talk, outcomes in zip(talks, stored, strict=True):
            for name, search in searches(place.client, talk, outcomes, model):
                results[name][talk.name] = [
                    marks(search(question), evidence, talk.turns)
                    for question, evidence in talk.questions
                ]

    overall = {
        name: means(row for rows in by_talk.values() for row in rows)
        for name, by_talk in results.items()
    }
    bm25, vectors, whole = (overall[name] for name in ("plain BM25", "plain vectors", WHOLE))
    questions = sum(len(talk.questions) for talk in talks)
    return Report(
        "Recall on LoCoMo",
        f"""{len(talks)} conversations of LoCoMo (Maharana et al., 2024, whose evidence labels these
        are) go into one store, a project each. Each of the {questions} questions of categories 1–4
        is put to the service with `--project`, `--limit 10` and `--min-score 0`. R@10 is the share
        of a question's evidence among the hits. By session, the sessions are ranked by their first
        hit among those ten. The weights of turns were fitted on the first five conversations, with
        some developers' sessions.""",
        [
            Figure(
                name,
                whole[column],
                at_least=target,
                baseline=f"plain BM25 {bm25[column]:.3f}, plain vectors {vectors[column]:.3f}",
            )
            for column, (name, target) in enumerate(TARGETS.items())
        ],
        [
            Table(
                "What each stage adds to those above it",
                ["Method", *TARGETS],
                [[name, *figures] for name, figures in overall.items()],
            ),
            Table(
                "By conversation",
                ["Conversation", "Questions", *TARGETS],
                [[name, len(rows), *means(rows)] for name, rows in results[WHOLE].items()],
            ),
        ],
        [
            Plot(
                "LoCoMo, stage by stage",
                "",
                "score",
                list(overall),
                {
                    name: [row[i] for row in overall.values()]
                    for i, name in enumerate(("R@10", "MRR"))
                },
            )
        ],
    )


if __name__ == "__main__":
    main(measure)
