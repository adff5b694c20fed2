"""Which of the rules that people stated in real sessions are found, by patterns and by a reader.

Set READER to claude, codex or gemini. That program then reads the sessions' prompts, on your
account.
"""

import os
import subprocess
from collections import Counter

import msgspec

from riffle.adapters.hosts.transcripts import events_in
from riffle.domain.rules.own_words import comparable
from riffle.messages.events import Prompt

from .harness import RIFFLE, Figure, Report, Table, main, scratch
from .sessions.corpus import blocks, repositories, text_in, write_transcript

READER = os.environ.get("READER")
METHOD = """
    The prompts, refusals and answers of {sessions} public Claude Code sessions in {repositories}
    repositories are injected, each repository into a store of its own. Each is model-labelled as a
    lasting rule or not, and repeats of one rule share a cluster. A rule or proposal is right if
    its words come from a labelled rule. The "held out" repositories were not read for the patterns
    or the reader's instructions, but their totals helped to choose among three wordings of those,
    and one of them led to a change in how phrases are found. The reader, which `READER` names, sees
    no labels; here it was one Claude conversation for all batches. Tokens are bytes over four,
    instructions included. The recurrence gates are taken over all of a store's time, and a
    canonical is right if the labels put it in one cluster with its least alike restatement, or if
    the two are the same words.
"""


class Labels:
    """The clusters of the labelled rules, by the words that they were said in."""

    def __init__(self):
        self.said = []

    def read(self, repository, records):
        for record in (one for one in records if one.get("type") == "user"):
            texts = {
                one["tool_use_id"]: one.get("content") for one in blocks(record, "tool_result")
            }
            for ref, content in (
                texts or {record.get("uuid"): record["message"]["content"]}
            ).items():
                if (label := repository.labels.get(ref, {})).get("label") == "rule":
                    self.said.append((comparable(text_in(content)), label["cluster"]))

    def clusters_of(self, words):
        return {cluster for text, cluster in self.said if comparable(words) in text}


def score(name, found, labels, counts):
    """`found` holds the quotations of each rule or proposal."""
    clusters = [set().union(*map(labels.clusters_of, quotes)) for quotes in found]
    counts[name] += len(found)
    counts[f"{name} right"] += sum(map(bool, clusters))
    counts[f"{name} clusters"] += len(set().union(*clusters))


def quotations(client, filenames):
    items = (client.request("item", filename=name) for name in filenames)
    return [[one["text"] for one in item["evidence"]] for item in items]


def measure_one(repository):
    counts, labels = Counter(), Labels()
    with scratch(triage__max_per_day=1000, triage__max_open=1000) as riffle:
        riffle.start()
        client, transcript = riffle.client, riffle.folder / "session.jsonl"
        for _, records in repository.sessions(riffle.folder / "project"):
            labels.read(repository, records)
            transcript.write_text("")
            write_transcript(transcript, records)
            prompts = (one for one in events_in(transcript) if isinstance(one, Prompt))
            client.inject([msgspec.to_builtins(one) | {"project": "one"} for one in prompts])
            counts["sessions"] += 1
        client.status(wait=True)
        counts["clusters"] = len({cluster for _, cluster in labels.said})
        score("in force", [[r["text"]] for r in client.request("rules")["rules"]], labels, counts)
        items = [client.request("item", **one) for one in pending(client)]
        phrases = [
            item["filename"] for item in items if "You keep typing" in (item["reason"] or "")
        ]
        score("phrases", quotations(client, phrases), labels, counts)

        for times, memories in client.request("attention_status")["distribution"].items():
            counts.update(saves=memories, boosts=int(times) * memories)
        for pair in client.request("sample_canonicals", size=1000)["pairs"]:
            first, second = pair["first"], pair["second"]
            is_right = labels.clusters_of(first) & labels.clusters_of(second)
            counts["canonicals"] += 1
            counts["canonicals right"] += bool(is_right) or comparable(first) == comparable(second)

        if READER:
            command = [RIFFLE, "reflect", "--with", READER, "--yes", "--json", "--timeout", "3600"]
            env = os.environ | {"RIFFLE_HOME": client.home.root}
            done = msgspec.json.decode(subprocess.check_output(command, env=env))
            score("proposed", quotations(client, done["filenames"]), labels, counts)
            counts.update(tokens=done["tokens"], refused=done["refused"])
    return counts


def pending(client):
    return [{"filename": item["filename"]} for item in client.request("pending")["items"]]


def measure(options):
    found = repositories(options.data)[: 2 if options.quick else None]
    results = {repository.name: measure_one(repository) for repository in found}
    total = sum(results.values(), Counter())
    held_out = sum((results[one.name] for one in found if one.is_held_out), Counter())

    def share(counts, part, whole):
        return counts[part] / max(1, counts[whole])

    figures = [
        Figure("Boost rate", share(total, "boosts", "saves"), at_most=0.25),
        Figure(
            f"Precision of the {total['canonicals']} canonicals",
            share(total, "canonicals right", "canonicals"),
            at_least=0.8,
        ),
    ]
    for name, counts in (("all", total), ("held out", held_out)) if READER else ():
        patterns = f"patterns: {share(counts, 'in force clusters', 'clusters'):.2f}"
        recall = share(counts, "proposed clusters", "clusters")
        precision = share(counts, "proposed right", "proposed")
        figures += [
            Figure(f"Clusters that the reader found, {name}", recall, "", 0.75, baseline=patterns),
            Figure(f"Its proposals that are right, {name}", precision, at_least=0.65),
            Figure(f"Tokens read, {name}", share(counts, "tokens", "sessions"), "a session"),
        ]
    kinds = ["in force", "phrases", *["proposed"] * bool(READER)]
    rows = [
        [
            name,
            counts["sessions"],
            *(f"{counts[f'{k} right']} of {counts[k]}" for k in kinds),
            f"{counts[f'{kinds[-1]} clusters']} of {counts['clusters']}",
        ]
        for name, counts in {**results, "Held out": held_out, "All": total}.items()
    ]
    headings = ["Repository", "Sessions", "In force at once", "Phrases", "The reader's"]
    table = Table("Right, of those found", [*headings[: 2 + len(kinds)], "Clusters found"], rows)
    method = METHOD.format(sessions=total["sessions"], repositories=len(found))
    return Report("Rules", method, figures, [table])


if __name__ == "__main__":
    main(measure)
