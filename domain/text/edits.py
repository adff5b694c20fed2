"""The strings that are one edit from a word, for looking a typo up in a vocabulary."""

from string import ascii_lowercase


def swaps(word: str) -> list[str]:
    return [word[:at] + word[at + 1] + word[at] + word[at + 2 :] for at in range(len(word) - 1)]


def deletions(word: str) -> list[str]:
    return [word[:at] + word[at + 1 :] for at in range(len(word))]


def insertions(word: str) -> list[str]:
    return [word[:at] + new + word[at:] for at in range(len(word) + 1) for new in ascii_lowercase]


def replacements(word: str) -> list[str]:
    return [word[:at] + new + word[at + 1 :] for at in range(len(word)) for new in ascii_lowercase]
