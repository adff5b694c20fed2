"""Whether two rules are on the same matter, and which of them then stands."""

from collections.abc import Iterable, Sequence
from functools import lru_cache
from itertools import combinations
from typing import NamedTuple
from zlib import crc32

from ...messages.rules import ParsedRule, Rule, RuleState
from ..learning.tables import words
from ..recurrence.alignment import Alignment, align
from ..recurrence.conflict import conflict_in, is_a_value
from ..recurrence.words import ClaimWord, WordClass, parse_claim, stem_of
from .tools import choices_in, rivals_of, terms_of

CLOCK_SKEW = 300
"""Seconds by which a time may lie in the future before its clock is taken to be wrong."""

# What follows one of these says when a rule applies, so another word there makes another rule.
_CONDITIONS = words("for when whenever before after if unless until while")
# What follows one of these is the one source, target or means: "deploy from the main branch".
_ONE_OF = words("from to into with via through against")
# After one of these, "to" opens a verb and names no target: "we agreed to wait".
_BEFORE_A_VERB = frozenset(
    map(stem_of, words("agreed decided want need plan remember try forget sure prefer like"))
)


class Ruling(NamedTuple):
    """A new rule's state, the rules that it overturns, and the one that it yields to."""

    state: RuleState
    overturns: Sequence[Rule] = ()
    yields_to: Rule | None = None


def rule_on(new: Rule, active: Iterable[Rule], now: float) -> Ruling:
    """Weigh a rule that would be active against those that are.

    A person outranks an agent. Between equals the later wins, and a time in the future counts as
    the earliest. A project's own rule, or one with a date, only hides the other: see `in_force`.
    A teammate's rule neither overturns nor is overturned.
    """
    beaten = []
    for old in (rule for rule in active if not rule.is_teammates):
        is_later = _rank(new, now) >= _rank(old, now)
        if is_later and disagree(new.parsed, old.parsed):
            if new.is_global == old.is_global and new.until is None:
                beaten.append(old)
        elif not is_later and disagree(old.parsed, new.parsed):
            if old.is_personal and not new.is_personal:
                return Ruling("unconfirmed", yields_to=old)
            if new.is_global == old.is_global and old.until is None:
                return Ruling("overturned", yields_to=old)
    return Ruling("active", beaten)


def in_force(rules: Iterable[Rule]) -> list[Rule]:
    """Active rules as one project hears them: each claim once, the most binding first."""
    ranked = sorted(
        rules,
        key=lambda rule: (rule.pinned, rule.is_personal, _is_deliberate(rule), rule.said_at),
        reverse=True,
    )
    distinct: dict[str, Rule] = {}
    for rule in ranked:
        distinct.setdefault(rule.parsed.claim, rule)
    contested = _contested(
        frozenset(rule.parsed for rule in distinct.values() if rule.is_teammates),
        frozenset(rule.parsed for rule in distinct.values() if not rule.is_teammates),
    )
    heard = [rule for claim, rule in distinct.items() if claim not in contested]
    dated = [rule for rule in heard if rule.until is not None]
    return [
        rule
        for rule in heard
        if not any(_hides(one, rule) for one in (heard if rule.is_global else dated))
    ]


def disagree(newer: ParsedRule, older: ParsedRule) -> bool:
    """Whether following `newer` leaves no room for `older`. A narrower rule is an exception."""
    if newer.claim == older.claim:
        return False
    if _choose_differently(newer, older):
        wider, narrower = parse_claim(newer.condition).stems, parse_claim(older.condition).stems
        return wider <= narrower
    first, second = parse_claim(newer.text), parse_claim(older.text)
    if len(first.stems ^ second.stems) > 2 or not first.stems & second.stems:
        return False
    pair = align(first, second)
    if pair.only_first:
        return _replaces_a_value(pair)
    conflict = conflict_in(pair)
    return conflict is not None and not conflict.words


def clash(one: ParsedRule, other: ParsedRule) -> bool:
    """Whether they disagree, whichever came first."""
    return disagree(one, other) or disagree(other, one)


@lru_cache(maxsize=64)
def _contested(teammates: frozenset[ParsedRule], own: frozenset[ParsedRule]) -> frozenset[str]:
    """The claims of teammates that go untold, until the person decides the conflict."""
    return frozenset(one.claim for one in teammates if any(clash(one, other) for other in own))


def matter_keys(rule: ParsedRule) -> set[int]:
    """Keys of which any two rules that `disagree` share one, so that few need be compared.

    They name the same tool, or differ in two stems at most. With the stems dealt by their hash
    into four piles, some pair of piles is then the same in both.
    """
    stems = sorted(parse_claim(rule.text).stems)
    piles = [(n, [stem for stem in stems if crc32(stem.encode()) % 4 == n]) for n in range(4)]
    tools = [terms_of(rule.prefer), *rivals_of(rule.prefer), *choices_in(rule.avoid)]
    keys = (*combinations(piles, 2), *filter(None, tools))
    return {crc32(repr(key).encode()) for key in keys}


def _rank(rule: Rule, now: float) -> tuple[bool, float]:
    return rule.is_personal, rule.said_at if rule.said_at <= now + CLOCK_SKEW else 0.0


def _hides(one: Rule, other: Rule) -> bool:
    """Whether `one` is an exception to `other`, for one project or for a time."""
    is_local = other.is_global and not one.is_global
    is_dated = one.until is not None and one.said_at > other.said_at
    is_exception = (is_local or is_dated) and one.is_personal >= other.is_personal
    return is_exception and disagree(one.parsed, other.parsed)


def _is_deliberate(rule: Rule) -> bool:
    return rule.is_approved or rule.origin in ("remembered", "team")


def _choose_differently(one: ParsedRule, other: ParsedRule) -> bool:
    ours, theirs = terms_of(one.prefer), terms_of(other.prefer)
    we_avoid, they_avoid = choices_in(one.avoid), choices_in(other.avoid)
    if ours == theirs:
        return False
    if ours in they_avoid or theirs in we_avoid or theirs in rivals_of(one.prefer):
        return True
    return bool(ours and theirs and we_avoid) and we_avoid == they_avoid


def _replaces_a_value(pair: Alignment) -> bool:
    """Whether one word replaces another in a place that holds only one thing.

    "Run the linter" and "run the tests" can both be followed, and so can any two bans.
    """
    replaced = list(pair.replacements())
    if len(replaced) != 1 or any(word.negated for word in (*pair.first, *pair.second)):
        return False
    word, other = replaced[0]
    before = pair.first[: pair.first.index(word)]
    link = _last_link(before)
    if link in _CONDITIONS or word.in_subject or not before:
        return False
    if link != _last_link(pair.second[: pair.second.index(other)]):
        return False
    if link == "to" and len(before) > 1 and before[-2].stem in _BEFORE_A_VERB:
        return False
    conflict = conflict_in(pair)
    if word.word_class is WordClass.NUMBER:  # "step 3" is a label, and "3 retries" a value
        return conflict is not None and is_a_value(pair.first, word)
    is_chosen = any(earlier.stem == "use" for earlier in before)
    if link in ("in", "on") and is_chosen:  # "use tabs in Makefiles"
        return False
    follows_link = before[-1].word_class is WordClass.LINK
    return (conflict is not None and conflict.certain) or (follows_link and link in _ONE_OF)


def _last_link(before: Sequence[ClaimWord]) -> str:
    return next((word.stem for word in reversed(before) if word.word_class is WordClass.LINK), "")
