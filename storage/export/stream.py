"""Writing and reading an export's file: a header, the records, and an end."""

from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, BinaryIO

import msgspec

from ... import __version__
from ...base.decoding import escaped
from ...base.errors import BadInput
from ...base.lines import batches_of_lines
from ...config import limits
from ...domain.text.parsing import parse_json
from ...messages.events import moment
from .records import VERSION, ExportEnd, ExportHeader, ExportRecord, parse_record

_OBJECT = msgspec.json.Decoder(dict[str, Any])
_LONGEST_LINE = 4 * limits.LINE_BYTES  # redaction and escaping can lengthen an event


def write_records(file: BinaryIO, home: str, records: Iterable[ExportRecord], now: float) -> None:
    header = ExportHeader(
        version=VERSION, riffle=__version__, home=escaped(home), exported_at=moment(now)
    )
    for record in chain([header], records, [ExportEnd()]):
        file.write(msgspec.json.encode(record) + b"\n")


def read_records(path: str) -> Iterator[ExportRecord]:
    """Every record, the header first. Raises `BadInput`, with the number of the faulty line."""
    number, record = 0, None
    with open(path, "rb") as raw:
        lines = chain.from_iterable(batches_of_lines(raw.fileno(), _LONGEST_LINE))
        for number, line in enumerate(lines, 1):
            if not line.strip():
                continue
            try:
                fields = parse_json(line, _OBJECT, _LONGEST_LINE, wrapping=1)
                if record is None:
                    _check_header(fields)
                record = parse_record(fields)
            except BadInput as cause:
                raise _refusal(number, str(cause)) from None
            yield record
    if not isinstance(record, ExportEnd):
        raise _refusal(number + 1, "the export is cut short")


def _refusal(number: int, cause: str) -> BadInput:
    return BadInput(f"line {number}: {cause}; nothing was imported")


def _check_header(fields: dict[str, Any]) -> None:
    if fields.get("record") != "riffle_export":
        raise BadInput("this is not an export of Riffle (events go in with `riffle inject`)")
    if fields.get("version") not in range(1, VERSION + 1):
        raise BadInput(
            f"the export has version {fields.get('version')}, and this Riffle reads up to "
            f"version {VERSION}, so upgrade Riffle"
        )
