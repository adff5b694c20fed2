"""Search on developers' own material, each collection under weights that were fitted without it."""

from statistics import fmean

from riffle.domain.search.relevance import relevance
from riffle.domain.search.routine import (
    ROUTINE_PROMPTS,
    may_be_pushed,
    nearest_routine,
)

from .fit_search import STORES, all_cases, left_out_marks
from .harness import Figure, Report, Table, main
from .recall_inputs import PlainBM25, PlainVectors
from .search_bench import Bench, CachedModel
from .search_collections import STATEMENTS, collections, ordinary_prompts

LONGEST_PROMPT = 300


def plain_marks(collection, model):
    """Whether each plain search puts the right one first."""
    texts = [f"{draft.title or ''}\n{draft.text}".strip()[:1200] for draft in collection.drafts]
    asked = [(question, answers) for question, answers in collection.questions if answers]
    return [
        [any(collection.sources[at] in answers for at in way.search(q)[:1]) for q, answers in asked]
        for way in (PlainVectors(model, texts), PlainBM25(texts))
    ]


def pushed(collection, prompts, model):
    """For each prompt, the files that the gate for unasked hand-backs lets through."""
    bench = Bench(collection.drafts, model)
    searched, routine = bench.searched(range(len(collection.drafts))), model.embed(ROUTINE_PROMPTS)
    for prompt in prompts:
        pool, vector = bench.pool(searched, prompt), model.embed_query(prompt)
        level = nearest_routine(vector, routine, model.background(vector))
        passes = may_be_pushed(pool, relevance(pool), level)
        yield {collection.sources[seq - 1] for seq in pool.facts["seq"][passes]}


def gate_marks(found, model):
    real = [
        draft.text
        for collection in found
        for draft in collection.drafts
        if draft.speaker == "user" and len(draft.text) <= LONGEST_PROMPT
    ]
    written, typed, wanted = [], [], []
    for notes in (collection for collection in found if collection.kind == "document"):
        written += map(bool, pushed(notes, ordinary_prompts(), model))
        typed += map(bool, pushed(notes, real, model))
        questions, answers = zip(*(pair for pair in notes.questions if pair[1]), strict=True)
        wanted += map(bool, map(set.intersection, pushed(notes, questions, model), answers))
    return written, typed, wanted, len(real)


def measure(options):
    found, model = list(collections(options.repositories)), CachedModel(options.cache)
    marks = dict(left_out_marks(all_cases(found, model, options)))
    real = [collection for collection in found if collection.name not in STATEMENTS]
    notes = [collection.name for collection in real if collection.kind == "document"]
    plain = {collection.name: plain_marks(collection, model) for collection in real}
    written, typed, wanted, prompts = gate_marks(real, model)

    def share(column, names=notes, store="own"):
        return fmean(mark for name in names for mark in marks[name][store][column])

    def plainly(way, names=notes):
        return fmean(mark for name in names for mark in plain[name][way])

    def row(collection):
        names, (right, _, false) = [collection.name], marks[collection.name]["own"]
        sizes = len(collection.drafts), len(right), len(false)
        ours = (share(column, names) for column in range(3))
        return [collection.name, *sizes, plainly(0, names), *ours]

    headings = ["Right first", "First and a hit", "Unanswerable with a hit"]
    return Report(
        "Recall on notes, commits and sessions",
        f"""A model wrote and labelled {sum(len(each.questions) for each in real)} questions about
        {len(real)} public collections, from their texts and before any search. Most avoid the words
        of the title, and most of the unanswerable ones are on a collection's own topics. Each
        collection is searched with weights fitted on the others, by `benchmarks/fit_search.py`,
        though the signals were chosen with all in view. An answer is right if it is from the right
        file, commit or session. The figures below are of the five collections of notes and docs.
        The gate at a prompt is tried with the shipped weights, on {len(ordinary_prompts())}
        ordinary prompts by the model that also wrote the gate's routine ones, and on {prompts}
        that people typed in other projects.""",
        [
            Figure(
                "The right note first",
                share(0),
                at_least=0.65,
                baseline=f"plain vectors {plainly(0):.2f}, plain BM25 {plainly(1):.2f}",
            ),
            Figure("The same, and above the floor", share(1), at_least=0.65),
            Figure("Unanswerable questions that get a hit", share(2), at_most=0.3),
            Figure("Ordinary prompts that get a note pushed", fmean(written), at_most=0.05),
            Figure("Real prompts that get a note pushed", fmean(typed), at_most=0.05),
            Figure("Questions, as prompts, that get their note pushed", fmean(wanted)),
        ],
        [
            Table(
                "By collection",
                ["Collection", "Memories", "Answerable", "Not", "Plain vectors", *headings],
                list(map(row, real)),
            ),
            Table(
                "The notes' questions, by what else is in the store",
                ["Store", *headings],
                [
                    [label, *(share(column, store=store) for column in range(3))]
                    for store, label in STORES.items()
                ],
            ),
        ],
    )


if __name__ == "__main__":
    main(measure)
