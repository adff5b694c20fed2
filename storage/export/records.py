"""The frame of an export: a header, records that each name their kind, and an end."""

import io
from collections.abc import Iterable, Iterator
from typing import Any, BinaryIO

import msgspec

from ... import __version__
from ...base.decoding import codec_for, escaped
from ...base.errors import BadInput
from ...config import limits
from ...domain.text.parsing import parse_json
from ...messages.events import moment

VERSION = 1

Record = dict[str, Any]

_RECORD = msgspec.json.Decoder(Record)
_LONGEST_LINE = 4 * limits.LINE_BYTES  # redaction and escaping can lengthen an event


def write_records(file: BinaryIO, home: str, records: Iterable[Record], now: float) -> None:
    def write(record: Record) -> None:
        file.write(msgspec.json.encode(record) + b"\n")

    about = {"riffle": __version__, "home": escaped(home), "exported_at": moment(now)}
    write({"record": "riffle_export", "version": VERSION, **about})
    for record in records:
        write(record)
    write({"record": "end"})


def read_records(path: str) -> Iterator[tuple[int, Record]]:
    """Each record with its line number, the header first. Raises `BadInput` at a fault."""
    number, last = 0, None
    with open(path, "rb") as raw:
        text = io.TextIOWrapper(raw, *codec_for(raw.peek()))
        while line := text.readline(_LONGEST_LINE + 1):
            number += 1
            if line.isspace():
                continue
            try:
                record = parse_json(line.encode(), _RECORD, _LONGEST_LINE, wrapping=1)
                if last is None:
                    _check_header(record)
            except BadInput as cause:
                raise refusal(number, str(cause)) from None
            last = record.get("record", "")
            if last != "end":
                yield number, record
    if last != "end":
        raise refusal(number + 1, "the export is cut short")


def refusal(number: int, cause: str) -> BadInput:
    return BadInput(f"line {number}: {cause}; nothing was imported")


def _check_header(record: Record) -> None:
    if record.get("record") != "riffle_export" or not isinstance(record.get("home"), str):
        raise BadInput("this is not an export of Riffle (events go in with `riffle inject`)")
    if record.get("version") != VERSION:
        raise BadInput(
            f"the export has version {record.get('version')}, and this Riffle reads {VERSION}, "
            "so upgrade Riffle"
        )
