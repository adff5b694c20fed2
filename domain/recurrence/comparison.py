"""Whether one statement restates another, contradicts it, or neither."""

import msgspec

from .alignment import Alignment, align
from .conflict import Conflict, about_different_things, conflict_in
from .words import LONGEST_READ, WordClass, parse_claim

# The model's distance is stretched by the longest run of words that one statement has and the
# other lacks. Scattered single words are a paraphrase; several in a row are another claim.
_STRETCH = 0.5
_STRETCH_PER_WORD = 0.3
_WIDEST_GAP = 5
_DILUTION = 0.25

# A changed word moves the vectors apart. So when the conflict is the only difference, it counts
# up to these multiples of the threshold's cosine distance.
_REACH = 1.7
_CERTAIN_REACH = 3.0
_ROUNDING = 0.005
_SAME_VECTOR = 0.9999


class Comparison(msgspec.Struct, frozen=True):
    """What two statements are to each other, at whatever threshold is asked for.

    `closeness` is the cosine corrected by word alignment, or 0 if the two may disagree.
    """

    cosine: float
    closeness: float
    conflict: Conflict | None = None
    otherwise_alike: bool = False
    one_choice_differs: bool = False

    def restates(self, threshold: float) -> bool:
        return self.conflict is None and self.closeness >= threshold

    def contradicts(self, threshold: float) -> bool:
        if self.conflict is None:
            return False
        if self.one_choice_differs:  # the model knows few tools: "pnpm" and "yarn" lie far apart
            return True
        reach = _CERTAIN_REACH if self.conflict.certain else _REACH
        return 1 - self.cosine <= (1 - threshold) * (reach if self.otherwise_alike else 1)


def worth_comparing(first: str, second: str, cosine: float, threshold: float) -> bool:
    """A quick test that passes every pair that could restate or contradict."""
    is_near = 1 - cosine <= (1 - threshold) * _CERTAIN_REACH + _ROUNDING
    return is_near or len(parse_claim(first).stems ^ parse_claim(second).stems) == 2


def compare(first: str, second: str, cosine: float) -> Comparison:
    """Weigh two statements, given the cosine of their vectors."""
    if first == second:
        return Comparison(cosine, 1.0)
    pair = align(parse_claim(first), parse_claim(second))
    if conflict := conflict_in(pair):
        if about_different_things(pair, conflict):
            return Comparison(cosine, 0.0)
        return Comparison(
            cosine,
            0.0,
            conflict,
            _otherwise_alike(pair, conflict),
            _one_choice_differs(pair, conflict),
        )
    if first[LONGEST_READ:] != second[LONGEST_READ:] or any(doubt(pair) for doubt in _DOUBTS):
        return Comparison(cosine, 0.0)
    if cosine > _SAME_VECTOR and pair.only_first + pair.only_second:
        return Comparison(cosine, 0.0)  # they differ in characters that the model does not know
    return Comparison(cosine, max(0.0, 1 - (1 - min(cosine, 1.0)) * _stretch(pair)))


def _stretch(pair: Alignment) -> float:
    stretch = _STRETCH + _STRETCH_PER_WORD * min(pair.widest_gap(), _WIDEST_GAP)
    spare = [word.word_class for word in pair.only_first + pair.only_second]
    if len(spare) == 2 and WordClass.ACTION not in spare and any(pair.replacements()):
        # One noun replaces another. The longer the sentence, the less that moves its vector.
        return max(stretch, _DILUTION * len(pair.shared))
    # One word in common is too little to overrule the model.
    return stretch if len(pair.shared) > 1 else max(stretch, 1.0)


def _otherwise_alike(pair: Alignment, conflict: Conflict) -> bool:
    """Whether, apart from the conflict, at most one word differs, and it is not negated."""
    rest = [word for word in pair.only_first + pair.only_second if word not in conflict.words]
    return bool(pair.shared) and len(rest) <= 1 and not any(word.negated for word in rest)


def _one_choice_differs(pair: Alignment, conflict: Conflict) -> bool:
    """Whether the two are word for word the same, but for a name and its known alternative."""
    rest = pair.only_first + pair.only_second
    are_names = all(word.word_class is WordClass.NAME for word in rest)
    return conflict.certain and rest == conflict.words != () and are_names and len(pair.shared) > 1


def _little_shared(pair: Alignment) -> bool:
    """Too few words are shared for the conflict guard to judge by."""
    return len(pair.shared) * 2 <= min(len(pair.only_first), len(pair.only_second))


def _negated_replacement(pair: Alignment) -> bool:
    """Only a dictionary could tell whether "quick" is "not slow" or "not speedy"."""
    denies = [any(word.negated for word in words) for words in (pair.first, pair.second)]
    return denies[0] != denies[1] and any(a.negated != b.negated for a, b in pair.replacements())


def _number_added(pair: Alignment) -> bool:
    """All else being equal, "two hours" is not "an hour"."""
    spare = pair.only_first + pair.only_second
    return (
        len(spare) == 1
        and spare[0].word_class is WordClass.NUMBER
        and spare[0].text.lower() != "one"
    )


# Cases in which the vectors cannot be trusted, although the guard has found no conflict.
_DOUBTS = (_little_shared, _negated_replacement, _number_added)
