"""What a value looks like: a reference, code, a password that a person chose, or random."""

import re

_PLACEHOLDER = re.compile(
    r"""(?ix) \$\{?[a-z_]+\}? | (?-i:\$[A-Z_][A-Z\d_]*) | \$\d | \$[{(].* | \$env:\w+ | [\#%]?\{.*
    | <[\w ./-]*>? | %[a-z] | %\w+% | %\(\w+\)s | [*•x.…_-]+
    | .*\[redacted.* | [\w-]*(?:\.{3}|…|x{4,}|\*{3,})
    | (?:your|my|insert|paste)[_ -].* | .*[_ -]here | [ .]*redacted.*
    | (?-i:[A-Z_]*(?:TOKEN|KEY|PASSWORD|SECRET)) | op://.*
    | none | null | nil | true | false | yes | no | on | off | undefined | required | optional
    | (?:example[_-])?password | value\d? | \[secure\]
    | str | string | bytes | int | bool | boolean | number | any | text | """
)
_CODE = re.compile(
    r"[&*!]?[A-Za-z_](?:\w|\??\.|::|->)*+"
    r"(?:[(\[{<][\w.&*$]*(?:[)\]}<>,;(\[.:=].*)?|![(\[].*)(?<![a-z]\d)"
    r"|[&*!]?[A-Za-z_]\w*(?:(?:\??\.|::|->)[A-Za-z_]+\d{0,3}[A-Za-z_]*)+[!?]?[,;)}]*"
    r"|\w+(?:![(\[]|::\w+\().*|[(\[{&].*|[a-z]\..*"
)
_TERM = re.compile(
    # At the start of a word, or of a part of one in camel case: the `x24` of `Fox24` is no term.
    r"(?:(?<![A-Za-z])|(?<=[a-z])(?=[A-Z][a-z]{2}|[A-Z]{3}))"
    r"(?i:sha|md|base|b|utf|aes|rsa|[ehpr]s|ed|x|secp|p|argon|pbkdf|oauth|pkcs|u?int|float|web"
    r"|blake|bip|erc|eip|rfc|iso|ipv|http|tls|fido|auth|chacha|poly|python|[isuv])"
    r"[-_]?\d{1,5}(?!\d)"
    r"(?:[kr]1)?|(?<![^\W_])(?i:[21](?:fa|password)|e2e|k8s|i18n)"
)
_LOCATION = re.compile(
    r"(?:[~.]{0,2}/|\w+://)[\w.@-]*[a-z]{3}.*|.*\.[a-z]{1,5}(?::[\d,-]+)*|[\w.-]+/.*/"
)
_MEASURE = re.compile(r"(?i)[#v~^<>=$@]{0,2}[\d.,:_+TZ/-]+(?:[a-z%]{0,3}|-?[a-z]+)|0x[\da-f]{1,8}")
_DIGEST = re.compile(
    r"[\da-f]{7,12}|[\da-f]{40}|[\da-f]{64}|[\da-f]{8}(?:-[\da-f]{4}){4}[\da-f]{8}"
)
_WORDS_AND_NUMBER = re.compile(r"(?:[A-Za-z][a-z]++[_-]?){1,4}\d{2,6}[!@#$%^&*]?")
_RUN = re.compile(r"[A-Z]?[a-z]+|[A-Z]+(?![a-z])|\d+")
_WORD = re.compile(r"(?i)(?=.*[aeiouy])(?!.*[^aeiouy]{5})[a-z]{4,}")


def is_placeholder(value: str) -> bool:
    """Whether it stands for a secret without giving it: `$TOKEN`, `<key>`, `None`, `string`."""
    return bool(_PLACEHOLDER.fullmatch(value.rstrip(",;):")))


def is_code(value: str) -> bool:
    """Whether it is an expression, such as `get_token(request)` or `self.password`."""
    return bool(_CODE.fullmatch(value[:200]))


def is_location(value: str) -> bool:
    """Whether it is a path, a file name or a URL."""
    is_base64 = re.fullmatch(r"[A-Za-z\d+/]{20,}=+", value[:200])  # which may begin with a slash
    return bool(_LOCATION.fullmatch(value[:200])) and not is_base64


def is_digest(value: str) -> bool:
    """Whether it has the form of a commit hash, a checksum or a UUID."""
    return bool(_DIGEST.fullmatch(value))


def looks_chosen(value: str) -> bool:
    """Whether it has a password's mix of letters with digits or symbols, as `hunter2` has."""
    rest = _TERM.sub("", value := value[:200])
    return (
        len(value) >= 6
        and bool(re.search(r"[A-Za-z]", rest) and re.search(r"\d|\w[!@#$%^&*]\w", rest))
        and not (is_placeholder(value) or is_location(value) or _MEASURE.fullmatch(value))
    )


def looks_strong(value: str) -> bool:
    """Whether it has all that a sign-up form demands, which no identifier has."""
    return all(re.search(kind, value[:200]) for kind in ("[a-z]", "[A-Z]", r"\d", r"\w[!@#$^&]"))


def ends_in_a_number(value: str) -> bool:
    """Whether it is words and then a number, as `Maple-Stone42` is and an identifier seldom is."""
    return bool(_WORDS_AND_NUMBER.fullmatch(_TERM.sub("", value[:200])))


def looks_random(value: str) -> bool:
    """Whether a machine may have made it: letters and digits that mostly form no words."""
    if len(value) < 10:
        return False
    runs = _RUN.findall(value := value[:200])
    size = sum(map(len, runs))
    if size < 10 or len(runs) < 4 or size < 0.75 * len(value):
        return False
    in_words = sum(len(run) for run in runs if _WORD.fullmatch(run))
    if any(map(str.isdigit, _TERM.sub("", value) if in_words > size / 3 else value)):
        return in_words < 0.6 * size and not _MEASURE.fullmatch(value)
    return size >= 16 and size / len(runs) < 3 and in_words < 0.5 * size
