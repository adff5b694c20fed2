"""The part of an item's file that a person may reword, without seeing its frontmatter."""

import hashlib
import re

from ...base.errors import BadInput
from ..text import frontmatter
from ..text.redaction import redact
from .items import item_of, split_evidence

LONGEST_WORDING = 200_000


def version_of(page: frontmatter.Page) -> str:
    return hashlib.sha256(ascii(page).encode()).hexdigest()[:16]


def wording_of(page: frontmatter.Page) -> str | None:
    """None where there is nothing to reword, as in a conflict or a picture."""
    if len(page.body) > LONGEST_WORDING or (page.problem and not page.body):
        return None
    return item_of("", page, 0).wording if page.text("riffle") else redact(page.body).strip("\n")


def reworded(text: str, wording: str, version: str) -> str:
    """The file with a new wording, unless it is no longer the `version` that was edited."""
    page = frontmatter.read(text.replace("\0", ""))
    if version_of(page) != version:
        raise BadInput("the item was changed elsewhere, so nothing was saved; look at it again")
    if wording_of(page) is None:
        raise BadInput("this item has no wording that can be edited here")
    if not 0 < len(wording.strip()) <= LONGEST_WORDING:
        raise BadInput(f"a wording must have 1 to {LONGEST_WORDING:,} characters")
    head, wording = text.replace("\0", "").removesuffix(page.body), redact(wording).strip("\n")
    if not page.text("riffle"):
        return f"{head}{wording}\n"
    above, evidence = split_evidence(page.body)
    project = re.findall(r"(?m)^Project: .*", above)[-1:]
    return head + "\n" + "\n\n".join([wording, *project, evidence])
