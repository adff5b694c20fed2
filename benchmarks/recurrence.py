"""Restatements on STS-B, SICK and developers' own words, and what settling a statement costs."""

import csv
import random
from pathlib import Path

from riffle.adapters.model.onnx import load

from .harness import MODEL, Figure, Plot, Report, Table, cpu_seconds, family, main, scratch

THRESHOLD = 0.85
DEVELOPER_PAIRS = Path(__file__).parent / "data/developer-pairs.tsv"

METHOD = """
Each pair has a project of its own in a real service, with recurrence on. The first sentence is
stated in two sessions and the second in a third, and the pair is linked if the third memory
`restates` another. The baseline links every pair whose cosine, by the same model, is 0.85 or more.
On the STS Benchmark (Cer et al., 2017; dev split) a human score of 4 or more is a true
restatement. From SICK (Marelli et al., 2014; train split) come the pairs that people labelled as
contradictions. The developer pairs are model-written and model-labelled. The rule's constants and
word lists were developed on all three sets, so these figures are not held out. Cost is the CPU
time of the service's main process for each statement stored, embedded and settled in one project.
"""


def measure(options):
    step = 8 if options.quick else 1
    sets = {"developer": _table(DEVELOPER_PAIRS, "\t")[1:]}
    if options.data:
        sts, sick = (
            _table(options.data / "stsb-en-dev.csv"),
            _table(options.data / "SICK_train.txt", "\t"),
        )
        sets["sts"] = [(a, b, float(score) >= 4) for a, b, score in sts][::step]
        sets["sick"] = [(r[1], r[2], False) for r in sick if r[4] == "CONTRADICTION"][::step]
    model = load(MODEL)
    riffle = {name: _relations(pairs) for name, pairs in sets.items()}
    linked = {name: ["restates" in types for types in found] for name, found in riffle.items()}
    close = {name: _close(model, pairs) for name, pairs in sets.items()}
    figures = _public_figures(sets["sts"], linked, close) if options.data else []
    sizes = [250, 1000] if options.quick else [1000, 4000]
    costs = {name: _costs(say, sizes) for name, say in CROWDS.items()}
    figures += [
        Figure(
            f"Cost of a statement among {sizes[-1]:,} {name}",
            taken[-1],
            "ms",
            baseline=f"{taken[0]:.2f} ms among {sizes[0]:,}",
        )
        for name, taken in costs.items()
    ]
    table = _developer_table(sets["developer"], riffle["developer"], close["developer"])
    shares = {
        name: [100 * row[column] / row[1] for row in table.rows]
        for name, column in (("Riffle", 2), ("Cosine alone", 4))
    }
    plot = Plot("Developer pairs linked", "Label", "%", [row[0] for row in table.rows], shares)
    return Report("Restatements", METHOD, figures, [table], [plot])


def _table(path, delimiter=","):
    quoting = csv.QUOTE_MINIMAL if delimiter == "," else csv.QUOTE_NONE
    with path.open(newline="", encoding="utf-8") as file:
        return list(csv.reader(file, delimiter=delimiter, quoting=quoting))


def _relations(pairs):
    """The types of relation that each pair's second sentence is given."""
    events = [
        {"type": "statement", "text": text, "project": f"pair-{n}", "session": f"{n}-{session}"}
        for n, (first, second, _) in enumerate(pairs)
        for session, text in enumerate((first, first, second))
    ]
    with scratch(recurrence__enabled="true") as made:
        made.start()
        outcomes = made.client.inject(events)
        made.client.status(wait=True)
        memories = {memory["id"]: memory for memory in made.client.list(limit=0)["memories"]}
    return [{r["type"] for r in memories[o["memory"]]["relations"]} for o in outcomes[2::3]]


def _close(model, pairs):
    firsts, seconds = (model.embed([pair[side] for pair in pairs]) for side in (0, 1))
    return ((firsts * seconds).sum(axis=1) >= THRESHOLD).tolist()


def _public_figures(sts, linked, close):
    def scores(links):
        right = sum(same and link for (_, _, same), link in zip(sts, links["sts"], strict=True))
        contradictions = 100 * sum(links["sick"]) / len(links["sick"])
        return right / sum(links["sts"]), right / sum(same for *_, same in sts), contradictions

    (precision, recall, share), plain = scores(linked), scores(close)
    baselines = [f"{value:.3g}, cosine alone" for value in plain]
    return [
        Figure("STS-B precision", precision, at_least=0.8, baseline=baselines[0]),
        Figure("STS-B recall", recall, at_least=0.55, baseline=baselines[1]),
        Figure("SICK contradictions linked", share, "%", at_most=2, baseline=baselines[2]),
    ]


def _developer_table(pairs, relations, close):
    rows = []
    for label in ("same", "conflict", "different"):
        chosen = [n for n, pair in enumerate(pairs) if pair[2] == label]
        counts = [sum(t in relations[n] for n in chosen) for t in ("restates", "contradicts")]
        rows.append([label, len(chosen), *counts, sum(close[n] for n in chosen)])
    headings = ["Label", "Pairs", "Linked", "Marked as contradicting", "Linked by cosine alone"]
    return Table("Developer pairs", headings, rows)


WORDS = sorted({word for row in _table(DEVELOPER_PAIRS, "\t") for word in row[0].lower().split()})
CROWDS = {
    "varied ones": lambda n: " ".join(random.Random(n).sample(WORDS, 9)),
    "identical ones": lambda n: "Always run the tests before pushing to main",
    "that differ in a number": lambda n: f"The API server listens on port {n}",
}


def _costs(say, sizes):
    """Milliseconds for each of the last statements before the project reaches each size."""
    costs, stored, timed = [], 0, sizes[0] // 2
    with scratch(recurrence__enabled="true") as made:
        pid = made.start()
        for size in sizes:
            for end in (size - timed, size):
                before = _own_cpu_seconds(pid)
                made.client.inject(
                    {"type": "statement", "text": say(n), "project": "shop", "session": f"s{n}"}
                    for n in range(stored, end)
                )
                made.client.status(wait=True)
                stored = end
            costs.append(1000 * (_own_cpu_seconds(pid) - before) / timed)
    return costs


def _own_cpu_seconds(pid):
    """Without the model's process, whose cost does not depend on what is stored."""
    return cpu_seconds(pid) - sum(cpu_seconds(child) for child in family(pid)[1:])


if __name__ == "__main__":
    main(measure)
