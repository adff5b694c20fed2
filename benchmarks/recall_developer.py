"""Whether the right memory comes first for a developer's query, and none for an irrelevant one."""

import csv
from collections import defaultdict
from itertools import chain
from pathlib import Path
from statistics import fmean

from riffle.adapters.model.onnx import load

from .harness import MODEL, Figure, Report, Table, main, scratch
from .recall_inputs import PlainBM25, PlainVectors

DATA = Path(__file__).with_name("data")
FIRST_SET, SECOND_SET = "developer-recall.csv", "developer-paraphrases.csv"
RIFFLE, UNFLOORED = "Riffle", "Riffle, `--min-score 0`"
BASELINES = ("plain BM25", "plain vectors")


def first_hits(cases, memories, model_name, **flags):
    with scratch(model__name=model_name) as place:
        place.start()
        place.client.inject({"type": "statement", "text": text} for text in memories)
        place.client.status(wait=True)
        answers = [place.client.recall(case["query"], **flags)["hits"] for case in cases]
    return [hits[0]["text"] if hits else "" for hits in answers]


def marked(file_name):
    """For each case of a set and each way of searching: the case, the way, and if it was right."""
    with (DATA / file_name).open(encoding="utf-8", newline="") as file:
        cases = list(csv.DictReader(file))
    memories = [case["memory"] for case in cases if case["memory"]]
    firsts = {
        RIFFLE: first_hits(cases, memories, MODEL),
        UNFLOORED: first_hits(cases, memories, MODEL, min_score=0),
        "Riffle, keywords only": first_hits(cases, memories, "none"),
    }
    plain = PlainBM25(memories), PlainVectors(load(MODEL), memories)
    for name, search in zip(BASELINES, plain, strict=True):
        found = [search.search(case["query"]) for case in cases]
        firsts[name] = [memories[best[0]] if best else "" for best in found]
    for name, answers in firsts.items():
        for case, first in zip(cases, answers, strict=True):
            yield case, name, first == case["memory"]


def measure(options):
    marks, styles = defaultdict(lambda: defaultdict(list)), {}
    for case, name, is_right in chain(marked(FIRST_SET), marked(SECOND_SET)):
        aim = "right" if case["memory"] else "silent"
        styles[case["style"]] = None
        whole = () if case["part"] == "second" else (aim,)
        for group in (*whole, f"{aim} {case['part']}", case["style"]):
            marks[group][name].append(is_right)

    def share(group, name=RIFFLE):
        return fmean(marks[group][name])

    def figure(title, group, target):
        baseline = ", ".join(f"{name} {share(group, name):.2f}" for name in BASELINES)
        return Figure(title, share(group), at_least=target, baseline=baseline)

    def count(group):
        return len(marks[group][RIFFLE])

    ways = list(marks["right"])
    return Report(
        "Recall for developers",
        f"""{count("right")} statements about one shop's code, a query for each, and
        {count("silent")} queries that nothing answers, all written and labelled by a
        model. Many questions share no word with their answer, and many irrelevant queries share
        one with a memory. The relevance floor was fitted on every other case; the rest were kept
        aside. A second, harder set has {count("right second")} statements about another project,
        nearly all asked for in other words, and {count("silent second")} irrelevant queries. No
        weight was fitted on it, but the model that wrote it also wrote the table of jargon.
        A right memory that is first but under the floor counts as a miss.""",
        [
            figure("The right memory first", "right", 0.9),
            figure("The same, of the cases kept aside", "right aside", 0.9),
            figure("The same, in the second set", "right second", 0.9),
            figure("No hit for an irrelevant query", "silent", 0.95),
            figure("The same, of the cases kept aside", "silent aside", 0.95),
            figure("The same, in the second set", "silent second", 0.95),
        ],
        [
            Table(
                "The share answered rightly, by style of query",
                ["Style", "Queries", *ways],
                [
                    [group, count(group), *(share(group, name) for name in ways)]
                    for group in (*styles, "right")
                ],
            )
        ],
    )


if __name__ == "__main__":
    main(measure)
