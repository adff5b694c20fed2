"""The programs that rules name, and the words by which a rule's phrase is matched to a command."""

import re
from functools import lru_cache

from ..learning.purposes import KNOWN_PROGRAMS
from ..learning.tables import words

# A project uses one of each family, so choosing one rules out the others.
_FAMILIES = [
    words("npm yarn pnpm bun"),
    words("pip uv poetry pipenv pdm conda"),
    words("jest vitest mocha"),
    words("docker podman"),
    words("mvn gradle"),
    words("terraform tofu"),
    words("tabs spaces"),
]
_TOOLS = KNOWN_PROGRAMS.union(*_FAMILIES)
_FILLER = words("""
    a an any anymore again bare call command directly ever flag here it on option our plain please
    project raw repo run running the this to use using with
    """)
_SPELT_OUT = {
    "-f": "force",
    "forced": "force",
    "pushing": "push",
    "installs": "install",
    "maven": "mvn",
}


@lru_cache(maxsize=4096)
def terms_of(phrase: str) -> tuple[str, ...]:
    """The words of a phrase that a command could hold."""
    found = re.findall(r"[\w.+/-]*[\w+]", phrase.lower().replace("force-", "force "))
    terms = (term.removeprefix("--").removeprefix("./") for term in found)
    return tuple(_SPELT_OUT.get(term, term) for term in terms if term not in _FILLER)


def choices_in(phrase: str) -> list[tuple[str, ...]]:
    """The terms of each item in "npm, yarn or bun"."""
    items = re.split(r",? n?or |, ", phrase)
    return [terms for item in items if (terms := terms_of(item))]


def names_a_tool(phrase: str) -> bool:
    """Whether a phrase is a program, alone or with a subcommand or two, or an option."""
    terms = terms_of(re.split(r",| n?or ", phrase)[0])
    is_option = phrase.lstrip("`").startswith("--")
    return 0 < len(terms) <= 3 and (is_option or terms[0] in _TOOLS)


def rivals_of(phrase: str) -> list[tuple[str, ...]]:
    """The terms of each tool that choosing this one rules out."""
    terms = terms_of(phrase)
    if len(terms) != 1:
        return []
    return [(rival,) for family in _FAMILIES if terms[0] in family for rival in family - {*terms}]
