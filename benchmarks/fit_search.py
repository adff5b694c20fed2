"""Fits the weights of ranking and of relevance, and writes domain/search/weights.py.

    python -m benchmarks.fit_search --data FOLDER --repositories FOLDER

The benchmark `recall_notes` shows how each collection fares when it is left out of the fit.
"""

import json
import random
import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from riffle.domain.search import weights
from riffle.domain.search.relevance import evidence, is_literal_match
from riffle.domain.search.stages import FITTED, GUESSED_CLOSENESS, table_of, turns_shift, weighed

from .harness import options
from .search_bench import Bench, CachedModel
from .search_collections import STATEMENTS, collections, locomo

MEANING = 10.0
TABLES = ("SECTION", "SHORT", "TURN")
KEPT = 80  # candidates of each question
SMALL_STORE = 20
QUOTES = 12
MOST_EVIDENCE = 4
STORES = {
    "small": "The answer among 20 memories",
    "own": "Their own collection",
    "large": "That, with the commits and sessions of other projects",
}
ASKED = ("question", "unanswerable")
# The floor is put where this share of unanswerable questions gets a hit. "base" stands for
# statements, and the weight of another kind is added to it.
FALSE_HITS = {("base",): 0.05, ("section", "commit", "turn"): 0.15}
# Only conversations have questions that name a time, so written text takes the turns' weight.
FROM_TURNS = ("period",)
NOT_FOR_TURNS = ("words",)  # it finds the first of the evidence sooner, and less of the rest
# These may count against a memory. No other signal may, whatever the questions' author avoided.
ANY_SIGN = {"base", "crowd", "unknown words", "missed words", "turn", "section", "commit"}
# A vector can show a paraphrase to be one, so there a small store is excused its unknown words.
UNUSED = {
    "WITH_VECTOR": ["unknown words"],
    "BY_WORDS_ALONE": ["closeness", "crowd", "missed words"],
}


class Case(NamedTuple):
    """One question put to one store. The arrays have a row for each candidate."""

    collection: str
    store: str  # one of STORES
    style: str  # "question", "quote", "unanswerable" or "answer removed"
    signals: dict
    evidence: dict
    tables: np.ndarray  # which weights each takes, as an index of TABLES
    is_right: np.ndarray
    is_literal: np.ndarray


def quotes(collection, chance):
    """A few words just as they stand in a memory, since people also search like that."""
    for draft in chance.sample(collection.drafts, QUOTES):
        if phrases := re.findall(r"\b[A-Za-z][\w.-]{3,} [\w.-]+ [A-Za-z][\w-]{3,}\b", draft.text):
            phrase = chance.choice(phrases)
            pairs = zip(collection.sources, collection.drafts, strict=True)
            yield phrase, {source for source, other in pairs if phrase in other.text}


def cases_of(found, model):
    """Each question in its own collection, in a store of 20, and beside all of the other kinds.

    With its answer taken out of the store, a question is also a hard unanswerable one.
    """
    chance = random.Random(0)
    bench = Bench([draft for each in found for draft in each.drafts], model)
    sources = np.array([source for each in found for source in each.sources])
    owners = [each for each in found for _ in each.drafts]

    def case(collection, store, searched, style, question, answers):
        if (pool := bench.pool(searched, question)) is None:
            return
        best = np.argsort(-(pool.closeness + pool.share / 2))
        best = best if collection.kind == "turn" else best[:KEPT]
        signals = {k: v for stage in FITTED.values() for k, v in stage(pool).items()}
        columns = [{k: v[best] for k, v in each.items()} for each in (signals, evidence(pool))]
        if collection.name in STATEMENTS:  # their author also wrote the table of jargon
            columns = [each | {"reworded": 0 * each["reworded"]} for each in columns]
        is_right = np.isin(sources[pool.facts["seq"][best] - 1], list(answers))
        marks = table_of(pool)[best], is_right, is_literal_match(pool)[best]
        yield Case(collection.name, store, style, *columns, *marks)

    for collection in found:
        inside = [at for at, owner in enumerate(owners) if owner is collection]
        beside = [
            at
            for at, owner in enumerate(owners)
            if owner.kind not in (collection.kind, "statement")
            if owner.name.split()[0] != collection.name.split()[0]
        ]
        own, large = bench.searched(inside), bench.searched(inside + beside)
        for question, answers in collection.questions:
            asked = "question" if answers else "unanswerable", question, answers
            yield from case(collection, "own", own, *asked)
            if collection.name.startswith("LoCoMo"):
                continue
            if collection.kind != "statement":  # the notes answer many of their questions
                yield from case(collection, "large", large, *asked)
            if collection.kind != "turn":
                right = [at for at in inside if sources[at] in answers][:5]
                few = sorted({*right, *chance.sample(inside, SMALL_STORE - len(right))})
                yield from case(collection, "small", bench.searched(few), *asked)
            if answers and collection.kind == "document":
                lacking = bench.hiding(own, [at for at in inside if sources[at] in answers])
                yield from case(collection, "own", lacking, "answer removed", question, ())
        if collection.kind in ("document", "commit"):
            for phrase, answers in quotes(collection, chance):
                yield from case(collection, "own", own, "quote", phrase, answers)


def newton(measure, names, ridge):
    """The weights of the highest likelihood. `measure` gives it, its gradient and its curvature.

    A weight that turns negative is left out, unless it may have any sign.
    """
    free = np.ones(len(names), bool)
    signed = np.array([name in ANY_SIGN for name in names])
    found = np.zeros(len(names))
    while True:
        for _ in range(30):
            likelihood, gradient, curvature = measure(found)
            curvature = (curvature + ridge * np.eye(len(names)))[np.ix_(free, free)]
            step = np.zeros(len(names))
            step[free] = np.linalg.solve(curvature, (gradient - ridge * found)[free])
            if abs(step).max() < 0.01:
                break
            least = likelihood - ridge * (found @ found) / 2 - 0.001
            while measure(moved := found + step)[0] - ridge * (moved @ moved) / 2 < least:
                step /= 2
            found = moved
        if (found[~signed] >= 0).all():
            return dict(zip(names, found.tolist(), strict=True))
        worst = np.argmin(np.where(signed, 0, found))
        free[worst], found[worst] = False, 0


def fit_ranking(cases, leave_out=()):
    """Softmax regression: the chance of a candidate grows with the exponential of its points."""
    cases = [case for case in cases if case.store == "own" and case.is_right.any()]
    names = [name for name in cases[0].signals if name not in leave_out]
    rows = np.concatenate([np.stack([c.signals[n] for n in names], 1) for c in cases], dtype="f")
    is_right = np.concatenate([case.is_right for case in cases])
    sizes = [len(case.is_right) for case in cases]
    starts = np.cumsum([0, *sizes[:-1]])

    def shares(odds):
        return odds / np.add.reduceat(odds, starts).repeat(sizes)

    def measure(found):
        points = rows @ found
        odds = np.exp(points - np.maximum.reduceat(points, starts).repeat(sizes)) + 1e-30
        chance = shares(odds)
        weighted = rows * chance[:, None].astype("f")
        means = np.add.reduceat(weighted, starts)
        likelihood = np.log(np.add.reduceat(chance * is_right, starts)).sum()
        gradient = (shares(odds * is_right) - chance) @ rows
        return likelihood, gradient, weighted.T @ rows - means.T @ means

    fitted = newton(measure, names, ridge=0.05)
    scale = MEANING / (fitted["best"] + fitted["gist"])
    return {name: weight * scale for name, weight in fitted.items()}


def first(case, ranking, *, with_model=True):
    """The index of the candidate that ranks first."""
    signals = case.signals
    if not with_model:
        signals = signals | dict.fromkeys(("best", "gist"), GUESSED_CLOSENESS * signals["share"])
    each = [weighed(signals, ranking[table]) for table in TABLES]
    return np.argmax(np.choose(case.tables, each) + turns_shift(case.tables, each))


def odds_of(case, at, floor):
    if case.is_literal[at]:
        return np.inf
    return sum(weight * case.evidence[name][at] for name, weight in floor.items())


def fit_relevance(cases, ranking, table):
    """Logistic regression: a right first hit, against the first hit of an unanswerable question."""
    with_model = table == "WITH_VECTOR"
    firsts = [(case, first(case, ranking, with_model=with_model)) for case in cases]
    firsts = [
        (case, at)
        for case, at in firsts
        if not case.collection.startswith("LoCoMo") and case.style != "quote"
        if case.is_right[at] or case.style != "question"
    ]
    names = [name for name in cases[0].evidence if name not in UNUSED[table]]
    rows = np.array([[case.evidence[name][at] for name in names] for case, at in firsts], float)
    is_right = np.array([case.is_right[at] for case, at in firsts])
    # Right and wrong count the same within each collection and size of store, or the fit would
    # learn how many unanswerable questions each was given.
    groups = [(case.collection, case.store, case.is_right[at]) for case, at in firsts]
    counts = {group: groups.count(group) for group in set(groups)}
    either = {g: min(counts.get((*g[:2], side), 0) for side in (True, False)) for g in counts}
    worth = np.array([min(either[group], 20) / counts[group] for group in groups])

    def measure(found):
        chance = 1 / (1 + np.exp(-rows @ found))
        spread = worth * chance * (1 - chance)
        likelihood = worth @ np.log(np.where(is_right, chance, 1 - chance) + 1e-30)
        return likelihood, (worth * (is_right - chance)) @ rows, (rows * spread[:, None]).T @ rows

    floor = newton(measure, names, ridge=0.03)
    for kinds, share in FALSE_HITS.items():
        wrong = [
            min(odds_of(case, at, floor), 10)
            for case, at in firsts
            if case.style == "unanswerable" and case.store == "own"
            if (case.collection in STATEMENTS) == ("base" in kinds)
        ]
        floor |= {kind: floor[kind] - float(np.quantile(wrong, 1 - share)) for kind in kinds}
    return floor


def each_needed(case):
    """LoCoMo wants all of a question's evidence found, so each turn of it is a case by itself."""
    if not case.collection.startswith("LoCoMo"):
        yield case
        return
    for right in np.flatnonzero(case.is_right)[:MOST_EVIDENCE]:
        kept = ~case.is_right
        kept[right] = True
        signals = {name: values[kept] for name, values in case.signals.items()}
        yield case._replace(signals=signals, is_right=case.is_right[kept])


def fit(cases, turn=None):
    def of(table):
        return [case for case in cases if TABLES[case.tables[0]] == table]

    turn = turn or fit_ranking(
        [one for case in of("TURN") for one in each_needed(case)], NOT_FOR_TURNS
    )
    ranking = {table: fit_ranking(of(table), FROM_TURNS) for table in TABLES[:2]}
    ranking = {table: own | {n: turn[n] for n in FROM_TURNS} for table, own in ranking.items()}
    ranking["TURN"] = turn
    return ranking | {table: fit_relevance(cases, ranking, table) for table in UNUSED}


def marks(cases, fitted, store):
    """The right one first; the same and above the floor; unanswerable questions with a hit."""
    right, shown, false = [], [], []
    for case in (case for case in cases if case.store == store and case.style in ASKED):
        at = first(case, fitted)
        is_hit = odds_of(case, at, fitted["WITH_VECTOR"]) >= 0
        if case.style == "question":
            right.append(case.is_right[at])
            shown.append(case.is_right[at] and is_hit)
        else:
            false.append(is_hit)
    return right, shown, false


def left_out_marks(cases):
    """For each collection, its marks in each store under weights that were fitted without it."""
    turn = fit(cases)["TURN"]
    for name in dict.fromkeys(case.collection for case in cases):
        if not name.startswith("LoCoMo"):
            left_out = [case for case in cases if case.collection == name]
            rest = [case for case in cases if case.collection != name]
            fitted = fit(rest, None if name.endswith("sessions") else turn)
            yield name, {store: marks(left_out, fitted, store) for store in STORES}


def all_cases(found, model, chosen):
    talks = (case for talk in locomo(chosen) for case in cases_of([talk], model))
    return [*cases_of(found, model), *talks]


def source_of(fitted):
    lines = [f'"""{weights.__doc__}"""\n', f"MEANING = {MEANING}"]
    for table, found in fitted.items():
        rounded = {name: round(weight, 2) for name, weight in found.items()}
        body = json.dumps({name: w for name, w in rounded.items() if w}, indent=4)
        lines.append(f"{table} = {body[:-2]},\n}}")
    return "\n".join(lines) + "\n"


def main():
    chosen = options()
    cases = all_cases(list(collections(chosen.repositories)), CachedModel(chosen.cache), chosen)
    Path(weights.__file__).write_text(source_of(fit(cases)))


if __name__ == "__main__":
    main()
