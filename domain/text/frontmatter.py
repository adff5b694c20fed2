"""YAML frontmatter: read it, and stamp it without disturbing any other byte of the file."""

import codecs
import json
import re
import warnings
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

from ruamel.yaml import YAML
from ruamel.yaml.error import MarkedYAMLError

from ...base.decoding import detect, escaped

Value = str | int | Sequence[str]

MAX_CHARACTERS = 65_536

_EOL = r"(?:\r\n|\n|\r(?!\n))"
_OPENING = re.compile(rf"\ufeff?(?:[ \t]*+{_EOL})*+---[ \t]*{_EOL}")
_CLOSING = re.compile(rf"(?<=[\r\n])(?:---|\.\.\.)[ \t]*(?:{_EOL}|\Z)")
_LINE = re.compile(rf"[^\r\n]*{_EOL}")
_KEY = r"[A-Za-z_][A-Za-z0-9_-]{0,80}"
_PLAIN = r"[A-Za-z0-9](?:[A-Za-z0-9 .,_/+-]|:(?=[0-9]))*+(?<! )"
_UNPRINTABLE = r"\x00-\x1f\x7f-\x9f\u2028\u2029\ud800-\udfff\ufeff\ufffe\uffff"
_QUOTED = rf'"(?:[^"\\{_UNPRINTABLE}]|\\["\\nt])*+"'
_SIMPLE_FIELD = re.compile(
    rf"(?P<key>{_KEY}):(?: (?P<plain>{_PLAIN}){_EOL}"
    rf"| (?P<json>{_QUOTED}|\[(?:{_QUOTED}(?:, {_QUOTED})*+)?\]){_EOL}"
    rf"|{_EOL}(?P<list>(?P<dash> *- ){_PLAIN}{_EOL}(?:(?P=dash){_PLAIN}{_EOL})*+))"
)
_NOT_TEXT_TO_YAML = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})

# Marks a block that Riffle added, so that `unstamp` can remove the whole block again.
_OWN_BLOCK = "# Added by Riffle"


class Page(NamedTuple):
    """A Markdown file. Scalars stay text. With a `problem`, the whole file is the body."""

    fields: Mapping[str, object]
    body: str
    problem: str | None = None

    def text(self, key: str) -> str | None:
        value = self.fields.get(key)
        return escaped(value) if isinstance(value, str) and value else None

    def texts(self, key: str) -> tuple[str, ...]:
        value = self.fields.get(key)
        values = value if isinstance(value, list) else [value]
        return tuple(escaped(each) for each in values if isinstance(each, str) and each)


class _Parts(NamedTuple):
    opening: str
    block: str
    closing: str
    body: str


def read(text: str) -> Page:
    """The fields and body of `text`, or what is wrong with its frontmatter."""
    parts = _split(text)
    if parts is None:
        opening = _OPENING.match(text)
        unclosed = opening and re.match(rf"{_KEY}:\s", text[opening.end() :])
        return Page({}, text, "its frontmatter has no closing ---" if unclosed else None)
    if len(parts.block) > MAX_CHARACTERS:
        return Page({}, text, f"its frontmatter is over {MAX_CHARACTERS:,} characters")
    try:
        fields = _simple_fields(parts.block) or _yaml_fields(parts.block)
    except MarkedYAMLError as error:
        mark = error.problem_mark or error.context_mark
        line = len(_LINE.findall(parts.opening)) + (mark.line if mark else 0) + 1
        cause = " ".join(str(error.problem or error.context).split())[:120]
        return Page({}, text, f"its frontmatter is not valid YAML at line {line}: {cause}")
    except Exception:  # on odd input the parser also lets TypeError, RecursionError and more out
        return Page({}, text, "its frontmatter is not valid YAML")
    if not isinstance(fields, dict):
        return Page({}, text, "its frontmatter is not a list of `key: value` lines")
    return Page(fields, parts.body)


def write(fields: Mapping[str, Value], body: str) -> str:
    return f"---\n{_lines(fields)}---\n{body}"


def stamp(data: bytes, stamps: Mapping[str, Value]) -> bytes:
    """`data` with `stamps` in its frontmatter, in the file's own encoding and line ends.

    Frontmatter that cannot take them is left whole, below a new block that holds the stamps.
    """
    codec = _codec_of(data)
    text = data.decode(codec)
    eol = found[0] if (found := re.search(_EOL, text)) else "\n"
    lines = _lines(stamps, ascii_only=not codec.startswith("utf")).replace("\n", eol)
    page, parts = read(text), _split(text)
    if parts and not page.problem:
        margin = _margin(parts.block)
        added = "".join(margin + line for line in _LINE.findall(lines))
        stamped = "".join(parts._replace(block=_without(parts.block, stamps) + added))
        if read(stamped).fields.keys() == page.fields.keys() | stamps.keys():
            return stamped.encode(codec)
    mark = "\ufeff" if text.startswith("\ufeff") else ""
    return f"{mark}---{eol}{_OWN_BLOCK}{eol}{lines}---{eol}{text[len(mark) :]}".encode(codec)


def unstamp(data: bytes, keys: Collection[str]) -> bytes:
    """`data` without the fields `keys`: the inverse of `stamp`."""
    codec = _codec_of(data)
    text = data.decode(codec)
    if (parts := _split(text)) is None:
        return data
    block = _without(parts.block, keys)
    if block.strip() == _OWN_BLOCK:
        return (("\ufeff" if text.startswith("\ufeff") else "") + parts.body).encode(codec)
    return "".join(parts._replace(block=block)).encode(codec)


def _codec_of(data: bytes) -> str:
    """A codec that turns `data` into text and back unchanged, with its byte-order mark."""
    codec = detect(data).encoding
    if codec in ("utf_16", "utf_32"):
        return codec + ("_le" if data.startswith(codecs.BOM_UTF16_LE) else "_be")
    return codec


def _split(text: str) -> _Parts | None:
    opening = _OPENING.match(text)
    closing = opening and _CLOSING.search(text, opening.end())
    if not opening or not closing:
        return None
    block = text[opening.end() : closing.start()]
    return _Parts(opening[0], block, closing[0], text[closing.end() :])


def _simple_fields(block: str) -> dict[str, object] | None:
    """The fields of a block in the commonest forms, which the YAML parser reads far slower."""
    fields: dict[str, object] = {}
    rest = block.removeprefix(_OWN_BLOCK + "\n")
    at = 0
    while at < len(rest):
        field = _SIMPLE_FIELD.match(rest, at)
        if not field or field["key"] in fields:
            return None
        lines = (field["list"] or "").splitlines()
        listed = [line.removeprefix(field["dash"]) for line in lines]
        fields[field["key"]] = field["plain"] or listed or json.loads(field["json"])
        at = field.end()
    return fields


def _yaml_fields(block: str) -> object:
    with warnings.catch_warnings(action="ignore"):  # they would quote the person's text
        fields = YAML(typ="base", pure=True).load(block)
    return {} if fields is None else fields


def _margin(block: str) -> str:
    first = re.search(r"(?:\A|(?<=[\r\n]))( *+)[^\s#]", block)
    return first[1] if first else ""


def _without(block: str, keys: Collection[str]) -> str:
    """`block` less the top-level fields `keys`, with the lines that continue them."""
    margin = _margin(block)
    openers = tuple(f"{margin}{key}:" for key in keys)
    kept, dropping = [], False
    for line in _LINE.findall(block):
        continues = line.startswith((f"{margin} ", f"{margin}- ")) or not line.strip()
        dropping = line.startswith(openers) or (dropping and continues)
        if not dropping:
            kept.append(line)
    return "".join(kept)


def _lines(fields: Mapping[str, Value], *, ascii_only: bool = False) -> str:
    return "".join(f"{key}: {_value(value, ascii_only)}\n" for key, value in fields.items())


def _value(value: Value, ascii_only: bool) -> str:
    """`value` on one line, in a form that every YAML reader takes for the same thing."""
    if isinstance(value, int):
        return str(value)
    if not isinstance(value, str):
        return f"[{', '.join(_quoted(each, ascii_only) for each in value)}]"
    plain = re.fullmatch(_PLAIN, value) and value[0].isalpha() and "---" not in value
    return value if plain and value.lower() not in _NOT_TEXT_TO_YAML else _quoted(value, ascii_only)


def _quoted(text: str, ascii_only: bool) -> str:
    def escape(found: re.Match[str]) -> str:
        point = ord(found[0])
        return f"\\u{point:04x}" if point <= 0xFFFF else f"\\U{point:08x}"

    unsafe = "[^ -~]" if ascii_only else f"[{_UNPRINTABLE}]"
    # A third dash is escaped too, for the many tools that cut a file at any `---`.
    return re.sub(f"{unsafe}|(?<=--)-", escape, json.dumps(text, ensure_ascii=False))
