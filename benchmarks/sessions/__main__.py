"""What Riffle hands back in real sessions, with weights that never saw the repository."""

from statistics import median

from riffle.domain.learning.weights import WEIGHTS

from ..harness import Figure, Report, Table, main, percentile
from .corpus import repositories
from .fit import examples_in, fitted
from .replay import replay
from .scoring import Score, score, with_commonest_failures


def figures_of(ours, plain, group):
    shares = {
        "Failures told that are lessons": ("lessons", "told", 70, None),
        "Repeats of a lesson that were forewarned": ("forewarned", "repeats", 50, None),
        "Prompts that got context": ("answered", "prompts", None, 20),
    }
    for name, (part, whole, least, most) in shares.items():
        baseline = f"{plain.share(part, whole):.0f}%" if plain.counts[whole] else ""
        yield Figure(f"{name} ({group})", ours.share(part, whole), "%", least, most, baseline)
    for name, of, most in ("median", median, 600), ("p90", lambda v: percentile(v, 0.9), 1500):
        value, baseline = round(of(ours.tokens)), f"{of(plain.tokens):.0f}"
        yield Figure(f"Tokens a session, {name} ({group})", value, "", None, most, baseline)


def row_of(name, result):
    pairs = ("lessons", "told"), ("forewarned", "repeats"), ("answered", "prompts")
    counts = (f"{result.counts[part]} of {result.counts[whole]}" for part, whole in pairs)
    return [name, len(result.tokens), *counts, round(median(result.tokens))]


def measure(options):
    found = repositories(options.data, options.repositories)
    if options.quick:
        found = sorted(found, key=lambda one: len(one.blobs))[:3]
    examples = [example for one in found if not one.is_held_out for example in examples_in(one)]
    groups, rows = {}, []
    for repository in found:
        WEIGHTS.clear()
        WEIGHTS.update(fitted([one for one in examples if one.repository != repository.name]))
        sessions = replay(repository)
        ours, plain = (score(repository, s) for s in (sessions, with_commonest_failures(sessions)))
        group = "held out" if repository.is_held_out else "leaving one out"
        before = groups.get(group, (Score(), Score()))
        groups[group] = before[0] + ours, before[1] + plain
        rows.append(row_of(repository.name + " (held out)" * repository.is_held_out, ours))
    method = f"""
        {sum(len(one.blobs) for one in found)} public Claude Code sessions of {len(found)}
        repositories, whose failures are model-labelled as lessons, work or slips. Each repository
        gets an empty store. Its earlier half is imported, and its later half goes through the hooks
        in order, while the transcript grows. The weights are fitted on the other repositories. That
        still flatters, because the patterns that read errors were written with those sessions in
        view. The held-out ones were labelled after the rules were written, by the model that wrote
        them, before any replay. Their first replay gave 89% and 79%; one message of the host's that
        they showed has since been added to the patterns. A memory counts once a session. A repeat
        is forewarned if a line about its lesson, with one of the lesson's key words, came before
        the call; one lesson counts at most five times. Repeats are few, so that figure is rough.
        Tokens are characters over four. Search is by keywords only, and work trees are empty, so no
        note is pushed at a prompt. The baseline opens each session with the ten errors that the
        most earlier sessions met. Apart from the replay, a model read a random 100 of these
        repositories' 118 distinct fixes of lessons, each beside its calls, and found 85 to be the
        real one.
    """
    headings = ["Repository", "Live sessions", "Lessons", "Forewarned", "Prompts", "Median tokens"]
    return Report(
        "Real sessions",
        method,
        [figure for group, both in groups.items() for figure in figures_of(*both, group)],
        [Table("By repository", headings, rows)],
    )


main(measure)
