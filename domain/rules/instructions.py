"""What the agents' instruction files say, and which of them one host loads by itself."""

import re
from collections.abc import Iterable
from functools import cached_property

from ...messages.rules import FileRule, ParsedRule
from ..sharing.block import entries_in
from .own_words import comparable
from .parsing import as_rule, rules_in_document
from .tools import choices_in, terms_of

_ENOUGH_TO_KNOW = 300
_MOST_SHARED = 500


class InstructionFile:
    """One file's text, and the rules in it."""

    def __init__(self, path: str, text: str, saved_at: float) -> None:
        self.path, self._text, self._saved_at = path, text, saved_at

    @cached_property
    def rules(self) -> list[FileRule]:
        return [FileRule(self.path, rule, self._saved_at) for rule in rules_in_document(self._text)]

    @cached_property
    def shared(self) -> list[FileRule]:
        """Each line of its shared block, however it is worded."""
        lines = entries_in(self._text)[:_MOST_SHARED]
        return [FileRule(self.path, as_rule(line), self._saved_at) for line in lines]

    @cached_property
    def wording(self) -> str:
        return _without_markup(self._text)


class Instructions:
    """The instruction files that apply in one folder. `loaded` are those that the host reads."""

    def __init__(
        self,
        files: Iterable[InstructionFile] = (),
        loaded: Iterable[InstructionFile] = (),
        root: str = "",
    ) -> None:
        self._files, self._loaded, self._root = list(files), list(loaded), root

    @property
    def shared(self) -> list[FileRule]:
        """What this repository's own files share. That of a repository around it stays there."""
        own = (file for file in self._files if file.path.startswith(f"{self._root}/"))
        return [line for file in own for line in file.shared]

    @property
    def rules(self) -> list[FileRule]:
        """Those of every host's files, each once: a rule for one agent is a rule for all."""
        distinct: dict[str, FileRule] = {}
        for file in (*self._loaded, *self._files):
            for rule in file.rules:
                distinct.setdefault(rule.parsed.claim, rule)
        return list(distinct.values())

    def gives_command(self, command: str) -> bool:
        """Whether the host has read this command, and not just a longer one that starts alike."""
        whole = re.compile(rf"(?<![\w./-]){re.escape(_without_markup(command))}(?![\w/-]|[:.]\w)")
        return any(whole.search(file.wording) for file in self._loaded)

    def holds(self, text: str) -> bool:
        """Whether the host has read this passage. A long one is known by its start."""
        words = _without_markup(text[: 4 * _ENOUGH_TO_KNOW]).rstrip(".!")[:_ENOUGH_TO_KNOW]
        # "Commit the lock file" is not held by "Never commit the lock file".
        sentence = rf"(?:^|[.!?:#•*-] ){re.escape(words)}"
        return bool(words) and any(
            words in file.wording and re.search(sentence, file.wording) for file in self._loaded
        )

    def gives_rule(self, rule: ParsedRule) -> bool:
        """Whether the host has read this rule, in these words or others."""
        known = (own.parsed for file in self._loaded for own in file.rules)
        return any(_covers(own, rule) for own in known) or self.holds(rule.text)


def _covers(known: ParsedRule, rule: ParsedRule) -> bool:
    if known.claim == rule.claim:
        return True
    return (
        bool(rule.prefer)
        and not known.condition
        and terms_of(known.prefer) == terms_of(rule.prefer)
        and set(choices_in(known.avoid)) >= set(choices_in(rule.avoid))
    )


def _without_markup(text: str) -> str:
    paragraphs = re.sub(r"\n\s*\n", "\n. ", text)
    return comparable(paragraphs.replace("`", "").replace("**", ""))
