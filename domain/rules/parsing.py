"""Finds the sentences that read as rules, and says which of them are certainly meant to last.

Most orders that a person gives an agent are terms of one task, and are worded just as rules are.
So a sentence is certain only if it says that it lasts, or plainly chooses between two tools.
"""

import hashlib
import re
from collections.abc import Iterator

from msgspec.structs import replace

from ...messages.rules import ParsedRule
from ..learning.tables import any_of, words
from ..recurrence.words import LONGEST_READ, parse_claim, stem_of
from .own_words import comparable
from .tools import choices_in, names_a_tool, rivals_of, terms_of

VERSION = 1
"""Raise it when `parse_rule` changes, and the stored rules are parsed again."""

_LONGEST_SENTENCE = 400
_MOST_RULES = 8
# In characters. A longer prompt sets out a task, and its orders are likely to be that task's.
_LONGEST_REMARK = 200
_LONGEST_SHORT_PROMPT = 600

# Every pattern below needs one of these, and most statements have none.
_CUE = re.compile(
    r"\b(?:us[ei]|prefer|favo|cho|no|never|always|don|avoid|stop|quit|instead|rather|in place"
    r"|must|should|going|from here|rule|remember|future|next time|convention|policy|standard"
    r"|whenever|every time|any ?time|deci|agreed|settled|memory|keep in mind|go with|stick"
    r"|we only|we deploy)"
)
_SENTENCE_END = re.compile(
    r"(?:(?<=[.!?])|(?<=[.!?]\*\*))(?<!e\.g\.)(?<!i\.e\.)(?<!\s\.)(?<!etc\.)\s+"
)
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
_FOR_THIS_TASK = any_of(
    r"\btoday\b",
    r"\b(?:for|in|during|of) this (?:one|task|session|run|review|change|pr|branch|case)\b",
)
_CLAUSE_START = re.compile(r"[,;:—–]\s*|\s-+\s|\s(?:and|but|so)\s")
_HERE = r"(?:(?:in|for|on) (?:this|our) (?:repo|repository|project|codebase|team)|(?:around )?here)"
_FROM_NOW = r"(?:from now on|going forward|from here on(?: out)?|as a (?:general )?rule)"
_LEAD_IN = re.compile(
    r"(?:(?:no+|nope|yes|yeah|ok(?:ay)?|actually|also|and|but|so|oh|hey|wait|again|please|pls|just"
    rf"|remember(?! to)|important|note|{_FROM_NOW}|in (?:the )?future|next time(?! \w+ )"
    r"|i (?:said|told you)(?: to)?|(?:i want|i need|i'd like) you to"
    r"|(?:you|we) (?:should|must|need to|have to)(?! not)|let's"
    rf"|(?:make sure|be sure|remember) (?:to|you)|{_HERE})\b[\s,!:]*)*+",
    re.I,
)

_X, _Y = r"(?P<prefer>.+?)", r"(?P<avoid>.+?)"
_END = (
    r"(?:(?:,(?! ?[\w`-]+(?:,| n?or ))|;)\s.*| [(—–].*| - .*"
    rf"| (?:because|since|so|as(?! (?:the|a|our) )|{_FROM_NOW})\b.*)?[.!]*$"
)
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
    r"(?!(?:mind|heard|seen|been|thought|knew|said|got|had|did|saw|was|again|the|an?|getting|ran"
    r"|sure|made|went|took|true|false|null|empty)\b|\w+[^e\W]ed\b|\w+[^s\W]s\b)"
)
_DONT_USE = (
    rf"(?:{_DONT} (?:use|run|call)|(?:stop|quit|avoid) (?:using|running|calling)|avoid|no more)"
)
_BREAK = r"\s*(?:[,;.!:—–]|\s-+)\s*(?:(?:and|but|please|just|instead),? )*"
_HABIT = (
    r"(?:use|run|call|commit|push|force|merge|rebase|amend|deploy|delete|drop|hard-?code|mock|skip"
    r"|install|import|edit|modify|touch|log|store|disable|add|write|create|put|include|ask)"
)
_CORRECTIONS = [
    re.compile(pattern + _END, re.I)
    for pattern in (
        rf"{_USE} {_X},? \(?(?:instead of|rather than|in place of) {_Y}\)?",
        rf"(?:(?:i|we)(?:'d| would)? )?(?:always )?(?:prefer|favou?r|choose|use) {_X} over {_Y}",
        rf"(?:(?:i|we) )?prefer (?!to |not ){_X} to {_Y}",
        rf"{_DONT_USE} {_Y}(?:{_BREAK}| but ){_USE} {_X}(?: instead)?",
        rf"{_USE} {_X}(?:{_BREAK}| and | \(){_DONT_USE} {_Y}\)?",
        rf"{_USE} {_X}(?:{_BREAK}| and | \(| )(?:not|never) (?!sure|only|just){_Y}\)?",
        rf"(?:instead of|rather than|not) {_Y},? {_USE} {_X}",
        rf"(?:switch|move) to {_X} instead of {_Y}",
        rf"{_DONT_USE} {_Y}",
        rf"(?:we |you )?(?:should |must )?never,? (?:ever )?{_NO_REPORT}{_Y}",
        rf"(?:don't|dont|do not) ever {_Y}",
        rf"{_DONT} (?P<avoid>{_HABIT}\b.*?)",
        rf"{_USE} {_X} instead",
        r"stop (?P<avoid>\w+ing .+?)",
    )
]
_CHOICE = re.compile(
    rf"(?:(?:we|this (?:repo|repository|project)) (?:always |only )?uses?|(?:always |only )?use) "
    rf"{_X}{_END}",
    re.I,
)
_CONDITION = re.compile(
    rf" (?:{_HERE}\b|(?:for|in|when|whenever|without|unless|until|before|after|if|as|at"
    r"|to(?= (?:install|run|manage|build|test|find|search|check|get)\b)) )"
    r"(?=(?:[^`]*`[^`]*`)*[^`]*$)",
    re.I,
)
_ONLY_A_PRONOUN = any_of(r"^(?:\w+ )?(?:it|that|this|them|those|these|anything)(?: one| again)?$")

# These say of themselves that they last, in a prompt of any length.
_SAYS_IT_LASTS = any_of(
    rf"(?:^|[,;:—–] ?|\b(?:and|but|so|please|also|ok) ){_FROM_NOW}\b|\b{_FROM_NOW}[.!]*$",
    r"^(?:(?:and|but|so|please|also),? )?(?:in (?:the )?future|next time)(?:,| you | please )",
    r"^(?:please )?remember(?: that|:|,| for (?:next time|the future))|^for future reference",
    r"^(?:add|save) (?:this )?to (?:your )?memory: ",
    r"^(?:new |house |general )?(?:rule|convention|policy): ",
    r"\bour (?:convention|policy|rule|standard) is\b",
    r"\b(?:in|for|on) (?:any|all) future (?:prs?|commits?|sessions?|changes?|work)\b",
    r"^(?:whenever|every time|any ?time) you\b",
    r"^i (?:do not|don't|no longer) want (?:you )?to .* any ?more\b",
)
# These are as good, unless they stand among the terms of a long task.
_SOUNDS_LASTING = any_of(
    rf"^(?:(?:we|i|you) )?(?:should |must )?(?:always|never),? (?:ever )?{_NO_REPORT}\w+ \S",
    r"^(?:don't|dont|do not) ever \w+ \S",
    r"^(?:we|i)(?:'ve| have)? (?:decided|agreed|settled on|standardi[sz]ed? on)\b",
    r"^(?:all|every) [\w -]{1,40} must ",
    r"\b(?:must|should)(?: not|n't| never) [\w ]{1,40} ever\b",
    r"^decision: |^stop asking (?:me|for)\b",
    r"^we (?:don't|do not) (?:use|add|keep|commit|write|allow|put|mock|squash|rebase|amend) \w",
)
_MAY_LAST = any_of(
    r"^(?:keep in mind|note that we)|\bthe (?:convention|policy|rule|standard) is\b",
    rf"\b(?:{_FROM_NOW}|in future)\b",
    r"\b(?:we|i)(?:'ve| have)? (?:decided|agreed|settled on|chose|standardi[sz]ed? on)\b",
    r"\bwe(?:'re| are|'ll| will) (?:going|go|sticking|stick) with\b",
    r"^let's (?:use|go with) \S+ for\b",
    r"\b(?:must|should) (?:always|never|only)\b|^(?:all|every) [\w -]{1,40} should ",
    rf"^(?:{_HERE},? )?we (?:always|only|use|prefer|deploy)\b|^i (?:always )?prefer\b",
)
# `_SAYS_IT_LASTS` and `_MAY_LAST` are slow, and each of their forms has one of these.
_LASTING_CUE = re.compile(
    r"from (?:now|here)|going|rule|future|next time|remember|memory|convention|policy|standard"
    r"|whenever|every|any ?time|keep in|let's|all |we[ ']|i[ ']"
    r"|(?:must|should) (?:always|never|only)"
)
_POINTS_AT_THE_TASK = any_of(
    r"\b(?:this|these|those|above|below)\b(?! (?:repo|repository|project|codebase|team)\b)",
    r"^(?:\w+ ){1,3}(?:it|them|that)\b",
    r"#\d|\b(?:step|phase|option|line) \d|\bany (?:files|changes)\b",
)
_BARE_ORDER = any_of(r"^(?:always|never)\b")
_WORK = frozenset(
    map(
        stem_of,
        words("""
            amend answer ask avoid branch build bump changelog ci comment commit confirm convention
            credential dependency deploy document docs edit explain format hardcode indent install
            lint linter lock lockfile main master merge migration mock name password pin plan
            prefer production publish pull push rebase release reply review run secret sign spell
            squash staging style tag test touch typecheck update upgrade use verify write
            """),
    )
)
_PLAIN_NAME = re.compile(r"`?(?:[a-z][a-z\d.+-]*|[A-Z][a-z]+)`?")


def rules_in(typed: str) -> list[ParsedRule]:
    """The rules in a person's own words, certain or not."""
    return list(dict.fromkeys(_rules(typed, len(typed))))[:_MOST_RULES]


def rules_in_document(text: str) -> list[ParsedRule]:
    """The rules in an instruction file, where every line is meant to last."""
    prose = re.sub(r"(```|~~~).*?(?:\1|\Z)|<!--.*?(?:-->|\Z)", "\n", text, flags=re.S)
    unwrapped = re.sub(r"(?<=[\w,`])[ \t]*\r?\n[ \t]*(?=[a-z`])", " ", prose)
    return list(dict.fromkeys(_rules(unwrapped, 0)))


def as_rule(text: str) -> ParsedRule:
    """`text` as one rule, however it is worded. Its first ban or choice is what commands break."""
    if whole := parse_rule(text):
        return whole
    parts = (rule for rule in _rules(text[:LONGEST_READ], 0) if rule.avoid or rule.prefer)
    part = next(parts, ParsedRule("statement", text))
    claim = _claim(ParsedRule(part.kind, text))
    return replace(part, text=text, is_certain=False, claim=claim)


def parse_rule(sentence: str, prompt_length: int = 0) -> ParsedRule | None:
    """What one sentence lays down, if anything. A question or a passing remark does not."""
    if len(sentence) > 2 * _LONGEST_SENTENCE or not _CUE.search(sentence.lower()):
        return None
    said = " ".join(sentence.replace("’", "'").replace("**", "").split())
    said = _TAG_QUESTION.sub("", said)
    if len(said) > _LONGEST_SENTENCE or _QUESTION.search(said) or _FOR_NOW.search(said):
        return None
    clauses = list(_clauses(said))
    rule = next(filter(None, (_correction(sentence, clause) for clause in clauses)), None)
    rule = rule or _choice(sentence, said, clauses[0]) or _statement(sentence, said, clauses)
    if rule is None:
        return None
    is_certain = _is_certain(rule, said, clauses[0], prompt_length)
    return replace(rule, is_certain=is_certain, claim=_claim(rule))


def _rules(text: str, prompt_length: int) -> Iterator[ParsedRule]:
    lines = (_BULLET.sub("", line).strip() for line in text.splitlines())
    sentences = [part for line in lines for part in _SENTENCE_END.split(line) if part][::-1]
    while sentences:
        rule = parse_rule(sentences.pop(), prompt_length)
        # "Don't use pip. Use uv." is one correction in two sentences.
        if rule and rule.avoid and not rule.prefer and sentences:
            both = f"{rule.text} {sentences[-1]}"
            if both in text and (whole := parse_rule(both, prompt_length)) and whole.prefer:
                rule = whole
                sentences.pop()
        if rule:
            yield rule


def _clauses(sentence: str) -> Iterator[str]:
    """The sentence from the start of each clause on, until someone else is being quoted."""
    for start in (0, *(mark.end() for mark in _CLAUSE_START.finditer(sentence))):
        before = sentence[:start]
        if _REPORTED.search(before) or before.count('"') % 2 or before.count("`") % 2:
            return
        # In "it hangs and never finishes" or "I tried and don't use it", the subject carries over.
        has_subject = re.match(r"(?i)(?:i|it|they|the)\b[^,]*$", before)
        if not (has_subject and before.endswith(("and ", "but "))):
            yield _LEAD_IN.sub("", sentence[start:], count=1)


def _correction(sentence: str, clause: str) -> ParsedRule | None:
    found = next(filter(None, (form.match(clause) for form in _CORRECTIONS)), None)
    if found is None:
        return None
    avoid, on_avoid = _without_condition(found.groupdict().get("avoid", ""))
    prefer, on_prefer = _without_condition(found.groupdict().get("prefer", ""))
    if _ONLY_A_PRONOUN.match(prefer or avoid):
        return None
    return ParsedRule("correction", sentence, avoid, prefer, on_avoid or on_prefer)


def _choice(sentence: str, said: str, clause: str) -> ParsedRule | None:
    """A tool that is chosen without naming another: "no, we use pnpm here"."""
    if not (found := _CHOICE.match(clause)):
        return None
    prefer, condition = _without_condition(found["prefer"])
    is_custom = not clause.lower().startswith("use") or _SAYS_IT_LASTS.search(said)
    if _ONLY_A_PRONOUN.match(prefer) or not (is_custom or rivals_of(prefer)):
        return None
    objects = re.match(r"(?i)no+\b|nope\b", said)
    return ParsedRule("correction" if objects else "statement", sentence, "", prefer, condition)


def _statement(sentence: str, said: str, clauses: list[str]) -> ParsedRule | None:
    has_cue = _LASTING_CUE.search(said.lower())
    marker = has_cue and (_SAYS_IT_LASTS.search(said) or _MAY_LAST.search(said))
    is_marked = marker and not _REPORTED.search(said[: marker.start()])
    lasts = is_marked or any(map(_SOUNDS_LASTING.search, clauses))
    return ParsedRule("statement", sentence) if lasts and len(said.split()) >= 3 else None


def _without_condition(phrase: str) -> tuple[str, str]:
    """Split "pip for installs". "Here" and "in this repo" are no condition: they always hold."""
    found = _CONDITION.search(phrase)
    if found is None:
        return phrase, ""
    condition = re.sub(rf"(?i) {_HERE}\b", "", phrase[found.start() :])
    return phrase[: found.start()], condition.strip()


def _is_certain(rule: ParsedRule, said: str, first_clause: str, prompt_length: int) -> bool:
    if _FOR_THIS_TASK.search(said):
        return False
    if _SAYS_IT_LASTS.search(said):
        return len(first_clause.split()) >= 2 and not _ONLY_A_PRONOUN.match(
            first_clause.strip(".!")
        )
    if prompt_length > _LONGEST_SHORT_PROMPT or _POINTS_AT_THE_TASK.search(first_clause):
        return False
    if _SOUNDS_LASTING.search(first_clause):
        return not _BARE_ORDER.match(first_clause) or _is_about_the_work(first_clause)
    if re.search(r"(?i)\b(?:let's|try|if|i think)\b", said):
        return False
    return _chooses_a_tool(rule, said, is_remark=prompt_length <= _LONGEST_REMARK)


def _is_about_the_work(order: str) -> bool:
    """Whether an order is on how to work. "Always return a list" specifies the code at hand."""
    stems = parse_claim(order).stems
    return not _WORK.isdisjoint(stems) or any(map(names_a_tool, order.split()[1:]))


def _chooses_a_tool(rule: ParsedRule, said: str, *, is_remark: bool) -> bool:
    is_custom = re.search(r"(?i)\b(?:we (?:\w+ )?use|(?:repo|project) uses|i prefer)\b", said)
    if rule.avoid and rule.prefer:
        if names_a_tool(rule.avoid) and (names_a_tool(rule.prefer) or _is_a_name(rule.prefer)):
            return True
        are_names = _is_a_name(rule.avoid) and _is_a_name(rule.prefer)
        return are_names and is_remark and (bool(is_custom) or not rule.condition)
    if rule.avoid:  # "don't run pytest" is likely to be about this task, and "don't use" is not
        return names_a_tool(rule.avoid) and bool(re.search(r"(?i)\bus(?:e|ing)\b", said))
    if rivals_of(rule.prefer) and (is_custom or rule.condition.lower().startswith(("for ", "as "))):
        return True
    is_of_this_place = rule.kind == "correction" or re.search(rf"(?i)\b{_HERE}\b", said)
    return bool(is_custom and is_of_this_place) and (
        _is_a_name(rule.prefer) or names_a_tool(rule.prefer)
    )


def _is_a_name(phrase: str) -> bool:
    """One plain word, as tools and libraries have. An identifier is a task's detail."""
    return _PLAIN_NAME.fullmatch(phrase) is not None


def _claim(rule: ParsedRule) -> str:
    parts: object = [(word.stem, word.negated) for word in parse_claim(rule.text).words]
    if rule.prefer and terms_of(rule.prefer) and len(f"{rule.prefer} {rule.avoid}".split()) <= 6:
        condition = sorted(parse_claim(rule.condition).stems)
        parts = terms_of(rule.prefer), sorted(choices_in(rule.avoid)), condition
    if not parts or len(rule.text) > LONGEST_READ:
        parts = comparable(rule.text)
    return hashlib.sha256(repr(parts).encode()).hexdigest()[:16]
