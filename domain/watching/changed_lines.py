"""What a save changed, in a few lines and in linear time."""

from collections import Counter
from collections.abc import Iterator, Sequence

MAX_BYTES = 2048
_LONGEST_LINE = 300


def changed_lines(before: str, after: str) -> str:
    """The lines removed (`-`) and added (`+`), in the order of the file and within 2 KB."""
    old, new = before.split("\n"), after.split("\n")
    changes = [*_only_in(old, new, "-"), *_only_in(new, old, "+")]
    if not changes:  # the same lines in another order
        changes = [(n, "+", line) for n, line in enumerate(new) if line != old[n]]
    changes.sort(key=lambda change: change[0])
    shown = (f"{sign} {line.strip()[:_LONGEST_LINE]}" for _, sign, line in changes if line.strip())
    data = "\n".join(shown).encode()
    return (data if len(data) <= MAX_BYTES else data[:MAX_BYTES].rpartition(b"\n")[0]).decode()


def _only_in(
    lines: Sequence[str], others: Sequence[str], sign: str
) -> Iterator[tuple[int, str, str]]:
    """Each line that `others` lacks, placed by how many shared lines come before it."""
    unmatched = Counter(others)
    shared = 0
    for line in lines:
        if unmatched[line]:
            unmatched[line] -= 1
            shared += 1
        else:
            yield shared, sign, line
