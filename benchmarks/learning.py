"""What Riffle keeps, recognises and records as the fix, on really recorded failures."""

import json
from collections import defaultdict
from datetime import UTC, datetime, timedelta
from pathlib import Path

from .harness import MODEL, Figure, Plot, Report, Table, main, scratch

RECORDED = Path(__file__).parent / "failures" / "recorded"
START = datetime(2026, 3, 2, tzinfo=UTC)
WORTH_KEEPING = ("real", "near miss")

# Each measure's target, and the plainer way that it stands beside.
MEASURES = {
    "Typos and transient errors dropped": (95, "by exit status"),
    "Real failures kept": (90, "by exit status"),
    "Repeats recognised although their output differs": (90, "by identical output"),
    "Repeats recognised, of all": (90, "by identical output"),
    "Recorded fixes that are right": (90, "the next success"),
    "Fixes found": (None, "the next success"),
    "Near misses at 70 or more, other failures under 70": (None, None),
}


def is_aside(case):
    return case["name"].startswith("aside-")


def events_of(steps, session, project, day=0):
    for second, step in enumerate(steps):
        event = {"type": "tool_finished", "session": session, "project": project}
        event |= {"cwd": step["cwd"], "at": (START + timedelta(day, second)).isoformat()}
        if "edit" in step:
            yield event | {"tool": "Edit", "input": {"file_path": step["edit"]}, "ok": True}
        else:
            call = {"tool": "Bash", "input": {"command": step["command"]}}
            result = {"ok": not step["exit_code"], "exit_code": step["exit_code"]}
            yield event | call | result | {"output": step["output"]}


def replay(client, case):
    """For each measure that the case bears on: was Riffle right, and was the plainer way?"""
    name, failure = case["name"], case["steps"][0]
    first, *_ = client.inject(events_of(case["steps"], name, name))
    dropped, kept, differing, repeats, right, found, graded = MEASURES
    is_kept, plainly_kept = first["verdict"] == "stored", failure["exit_code"] not in (127, 130)
    if case["expect"] not in WORTH_KEEPING:
        return {dropped: (not is_kept, not plainly_kept)}
    results = {kept: (is_kept, plainly_kept)}
    if not is_kept:
        return results
    results[graded] = ((first["importance"] >= 70) == (case["expect"] == "near miss"), None)

    fix = (client.show(first["memory"])["fix"] or "").removeprefix("edited ")
    successes = (step.get("command") for step in case["steps"] if step.get("exit_code") == 0)
    is_right, plain = [fix] == case["fix"], next(successes, None)
    plainly_right = [plain] == case["fix"]
    results[right] = (is_right if fix else None, plainly_right if plain else None)
    if case["fix"]:
        results[found] = (is_right, plainly_right)

    client.inject(events_of([case["again"]], f"{name} again", name, day=1))
    client.status(wait=True)
    counted = client.show(first["memory"])["occurrences"] == 2
    is_identical = case["again"]["output"] == failure["output"]
    results[repeats] = (counted, is_identical)
    if not is_identical:
        results[differing] = (counted, False)
    return results


def kept_apart(client, cases):
    """How many different failures were stored in one project, and how many memories they made."""
    failures = [case["steps"][0] for case in cases if case["expect"] in WORTH_KEEPING]
    outcomes = client.inject(events_of(failures, "together", "together"))
    client.status(wait=True)
    stored = sum(outcome["memory"] is not None for outcome in outcomes)
    return stored, len(client.list(project="together", limit=0)["memories"])


def share(answers):
    given = [answer for answer in answers if answer is not None]
    return 100 * sum(given) / max(len(given), 1), f"{sum(given)} of {len(given)}"


def measure(options):
    files = sorted(RECORDED.glob("*.jsonl"))
    cases = [json.loads(line) for path in files for line in path.read_text().splitlines()]
    cases = cases[::5] if options.quick else cases
    results, misses = defaultdict(list), []
    with scratch(model__name=MODEL) as riffle:
        riffle.start()
        for case in cases:
            part = "kept aside" if is_aside(case) else "tuning"
            for name, (ours, plain) in replay(riffle.client, case).items():
                results[name, part].append((ours, plain))
                if ours is False:
                    misses.append([case["name"], part, name])
        stored, apart = kept_apart(riffle.client, cases)

    figures, rows, bars = [], [], defaultdict(list)
    for name, (target, plainly) in MEASURES.items():
        aside, tuning = (results[name, part] for part in ("kept aside", "tuning"))
        value, count = share(ours for ours, _ in aside)
        plain = share(plain for _, plain in aside)[0]
        baseline = f"{plain:.0f}% {plainly}" if plainly else ""
        figures.append(Figure(f"{name} (kept aside)", value, "%", target, baseline=baseline))
        rows.append([name, count, share(ours for ours, _ in tuning)[1]])
        bars["Riffle"].append(value)
        bars["plainer way"].append(plain)
    figures.append(
        Figure("Different failures of one project kept apart", 100 * apart / stored, "%")
    )
    method = f"""
        {len(cases)} failures were recorded by really running commands, with the calls that followed
        them, and replayed through the service. Scenarios and expectations are model-labelled, by
        the model that wrote the rules. {sum(map(is_aside, cases))} of them were written after
        the rules, and kept aside from tuning. The tuning part includes five earlier such sets,
        on which 86 to 94% of the noise was dropped before the rules learned from them.
        Noise in wordings that the rules have not met is dropped less often than the figure says.
        A repeat is a second real run, in another checkout and at times with other options.
        Exit statuses that only answer, such as that of `grep`, count as typos.
        The misses are mostly misspelt options and programs that could be real ones. Those are
        kept until they are run spelt right, which these recordings never do.
    """
    labels = ["noise dropped", "failures kept", "changed repeats", "all repeats", "fixes right"]
    series = {name: values[: len(labels)] for name, values in bars.items()}
    return Report(
        "Learning from agents",
        method,
        figures,
        [
            Table("Counts", ["Measure", "Kept aside", "Tuning"], rows),
            Table("Misses", ["Scenario", "Part", "Measure"], misses),
        ],
        [Plot("On the failures kept aside", "", "%", labels, series)],
    )


if __name__ == "__main__":
    main(measure)
