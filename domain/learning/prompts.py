"""Finds the corrections, standing rules and decisions in what a person typed."""

import re
from collections.abc import Iterator
from functools import lru_cache

from ...messages.learning import ParsedRule
from ..text.shape import own_words
from .tables import any_of

_LONGEST_PROMPT = 20_000
_LONGEST_SENTENCE = 400
_MOST_LESSONS = 8


_FENCED = re.compile(r"(```|~~~|\"\"\").*?(?:\1|\Z)", re.S)
_PASTE_FOLLOWS = any_of(
    r"\b(?:says?|said|reads|output|logs?|errors?|warnings?|message|readme|docs?|wrote|printed|got"
    r"|getting|pasted?|text|e-?mail|comment|review|article|translate|summari[sz]e|proofread)\b"
    r"(?:[^:\n]{0,10}:\s|[^:\n]{0,40}:\s*$)"
)
_PASTED_LINE = re.compile(
    r"\s*(?:[>$#|+\"“]|//|/\*|\[\w|\d{4}-\d\d|\d\d:\d\d|npm (?:WARN|warn|ERR|error)|\S+:\d+"
    r"|(?i:warning|warn|error|hint|help|info|deprecat\w+|\w+(?:warning|error))\b ?[:\[])"
    r"| {4}(?!\s*[-*\d])|\t"
)
_SENTENCE_END = re.compile(r"(?<=[.!?])(?<!e\.g\.)(?<!i\.e\.)(?<!\s\.)(?<!etc\.)\s+")
_BULLET = re.compile(r"^\s*(?:[-*•]|\d{1,2}[.)])\s+")
_QUESTION = any_of(
    r"\?[\s)!.]*$",
    r"^(?:(?:so|but|and|hmm|ok|also),? )?(?:why|how|what|which|(?:should|shall|can|could|would|will"
    r"|do|does|did|is|are) (?:i|we|you|it|this|that|there)|when (?:should|do|would)|i wonder)\b",
)
_TAG_QUESTION = any_of(r", (?:ok|okay|alright|got it|understood)\?$")
_REPORTED = any_of(
    r"\b(?:says?|warns?|suggests?|recommends?|claims?|according to|whether|maybe|not sure|wondering"
    r"|(?:he|she|they|it|docs|someone) (?:said|told)|tells? (?:me|us))\b"
)
_FOR_NOW = any_of(
    r"\b(?:for now|this (?:one )?time|just this once|for the moment|yet|right now|temporarily)\b"
)
_CLAUSE_START = re.compile(r"[,;:—–]\s*|\s-+\s|\s(?:and|but|so)\s")
_LEAD_IN = re.compile(
    r"(?:(?:no+|nope|ok(?:ay)?|actually|also|and|but|so|oh|hey|wait|again|please|pls|just|remember"
    r"|from now on|going forward|in (?:the )?future|next time|i (?:said|told you)(?: to)?"
    r"|(?:i want|i need|i'd like) you to|(?:you|we) (?:should|must|need to|have to)|let's"
    r"|(?:make sure|be sure|remember) (?:to|you)|in this (?:repo|repository|project|codebase)"
    r"|here)\b[\s,!:]*)*+",
    re.I,
)

_X, _Y = r"(?P<prefer>.+?)", r"(?P<avoid>.+?)"
_END = r"(?:[,;]\s.*| (?:because|since|so|as|when|unless|from now on|going forward) .*)?[.!]*$"
_USE = (
    r"(?:(?:i|we)(?:'d| would)? )?(?:always |only |rather )?"
    r"(?:use|run|call|prefer|go with|stick (?:with|to)|install with|import"
    r"|write(?! an? )|put|target)"
)
_DONT = (
    r"(?:(?:we )?(?:don't|dont|do not|never|no longer)(?: ever)?"
    r"|(?:you|we) (?:should|must)(?:n't| not)|not(?: to)?)"
)
# "Never mind" and "never worked" report something. They forbid nothing.
_NO_REPORT = (
    r"(?!(?:mind|heard|seen|been|thought|knew|said|got|had|did|saw|was|again|the|getting)\b"
    r"|\w+[^e\W]ed\b|\w+[^s\W]s\b)"
)
_DONT_USE = (
    rf"(?:{_DONT} (?:use|run|call)|(?:stop|quit|avoid) (?:using|running|calling)|avoid|no more)"
)
_BREAK = r"\s*(?:[,;.!:—–]|\s-+)\s*(?:(?:and|but|please|just|instead),? )*"
_HABIT = (
    r"(?:use|run|call|commit|push|force|merge|rebase|amend|deploy|delete|drop|hard-?code|mock|skip"
    r"|install|import|edit|modify|touch|log|store|disable)"
)
_CORRECTIONS = [
    re.compile(pattern + _END, re.I)
    for pattern in (
        rf"{_USE} {_X},? \(?(?:instead of|rather than|in place of) {_Y}\)?",
        rf"(?:(?:i|we)(?:'d| would)? )?(?:always )?(?:prefer|favou?r|choose|use) {_X} over {_Y}",
        rf"(?:(?:i|we) )?prefer (?!to |not ){_X} to {_Y}",
        rf"{_DONT_USE} {_Y}(?:{_BREAK}| but ){_USE} {_X}(?: instead)?",
        rf"{_USE} {_X}(?:{_BREAK}| and ){_DONT_USE} {_Y}",
        rf"{_USE} {_X}(?:{_BREAK}| and | \(| )(?:not|never) (?!sure|only|just){_Y}\)?",
        rf"(?:instead of|rather than|not) {_Y},? {_USE} {_X}",
        rf"(?:switch|move) to {_X} instead of {_Y}",
        rf"{_DONT_USE} {_Y}",
        rf"(?:we |you )?(?:should |must )?never,? (?:ever )?{_NO_REPORT}{_Y}",
        rf"(?:don't|dont|do not) ever {_Y}",
        rf"{_DONT} (?P<avoid>{_HABIT}\b.+?)",
        rf"{_USE} {_X} instead",
        r"stop (?P<avoid>\w+ing .+?)",
    )
]
_POINTS_AT_THE_MOMENT = any_of(
    r"^(?:\w+ )?(?:it|that|this|them|those|these|anything)(?: one| again)?$"
)
_STANDING = any_of(
    r"\b(?:from now on|going forward|from here on|as a rule|in future)\b",
    r"^(?:remember(?: that|:|,)|keep in mind|note that we|for future reference)",
    r"^(?:rule|convention|decision|policy): ",
    r"\b(?:our|the) (?:convention|policy|rule|standard) is\b",
    r"\b(?:we|i)(?:'ve| have)? (?:decided|agreed|settled on|chose|standardi[sz]ed? on)\b",
    r"\bwe(?:'re| are|'ll| will) (?:going|go|sticking|stick) with\b",
    r"^let's (?:use|go with) \S+ for\b",
    r"\b(?:must|should) (?:always|never|only)\b|^(?:all|every) [\w -]{1,40} (?:must|should) ",
    r"^(?:in this \w+,? |here,? )?we (?:always|only|use|prefer|deploy)\b|^i (?:always )?prefer\b",
    r"^(?:whenever|every time) you\b",
)
_ALWAYS = any_of(rf"^always {_NO_REPORT}\w+ \S")


def rules_in(prompt: str) -> list[ParsedRule]:
    """What `prompt` lays down for later. A question or pasted text lays down nothing."""
    sentences = list(_sentences(prompt[:_LONGEST_PROMPT]))
    lessons: list[ParsedRule] = []
    while sentences and len(lessons) < _MOST_LESSONS:
        lesson = parse_rule(sentences.pop(0))
        # "Don't use pip. Use uv." is one correction in two sentences.
        if lesson and lesson.avoid and not lesson.prefer and sentences:
            whole = parse_rule(f"{lesson.text} {sentences[0]}")
            if whole and whole.prefer:
                lesson = whole
                del sentences[0]
        if lesson and lesson not in lessons:
            lessons.append(lesson)
    return lessons


@lru_cache(maxsize=2048)  # every stored rule is read again before each tool call
def parse_rule(sentence: str) -> ParsedRule | None:
    said = " ".join(sentence.replace("’", "'").replace("**", "").split())
    said = _TAG_QUESTION.sub("", said)
    if len(said) > _LONGEST_SENTENCE or _QUESTION.search(said) or _FOR_NOW.search(said):
        return None
    clauses = list(_clauses(said))
    for clause in clauses:
        if found := next(filter(None, (form.match(clause) for form in _CORRECTIONS)), None):
            avoid, prefer = (found.groupdict().get(side, "") for side in ("avoid", "prefer"))
            if not _POINTS_AT_THE_MOMENT.match(prefer or avoid):
                return ParsedRule("correction", sentence, avoid, prefer)
    standing = _STANDING.search(said) and not _REPORTED.search(said)
    if len(said.split()) >= 3 and (standing or any(map(_ALWAYS.match, clauses))):
        return ParsedRule("statement", sentence)
    return None


def _sentences(prompt: str) -> Iterator[str]:
    text = _FENCED.sub("\n", own_words(prompt))
    if paste := _PASTE_FOLLOWS.search(text):
        text = text[: paste.end()]
    for line in text.splitlines():
        if not _PASTED_LINE.match(line):
            yield from filter(None, _SENTENCE_END.split(_BULLET.sub("", line).strip()))


def _clauses(sentence: str) -> Iterator[str]:
    """The sentence from the start of each clause on, until someone else is being quoted."""
    for start in (0, *(mark.end() for mark in _CLAUSE_START.finditer(sentence))):
        before = sentence[:start]
        if _REPORTED.search(before) or before.count('"') % 2 or before.count("`") % 2:
            return
        clause = _LEAD_IN.sub("", sentence[start:], count=1)
        # In "it hangs and never finishes" or "I tried and don't use it", the subject carries over.
        if not (
            before.endswith(("and ", "but ")) and re.match(r"(?i)(?:i|it|they|the)\b[^,]*$", before)
        ):
            yield clause
