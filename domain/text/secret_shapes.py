"""How a secret is known: by its format, or by the place in which it stands.

Every pattern begins at a fixed word, and either is bounded or consumes all that it reads, so
no input makes the search go back over the same characters more than a fixed number of times.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

_TOKEN_FORMATS = (
    r"(?:AKIA|ASIA|ABIA|ACCA)[A-Z0-9]{16}\b",  # AWS
    r"gh[pousr]_[A-Za-z0-9]{20,}+|github_pat_\w{20,}+",  # GitHub
    r"gl(?:pat|rt|dt|ptt|cbt|oas|ft)-[\w-]{16,}+",  # GitLab
    r"sk-(?=[\w-]{0,64}?[A-Z0-9])[\w-]{20,}+|sk-[a-z]{32,}+",  # OpenAI, Anthropic and their like
    r"[sr]k_(?:live|test|prod)_\w{10,}+|whsec_[\w+/=]{20,}+",  # Stripe
    r"xox[abeoprs]-[\w-]{10,}+|xapp-\d-[\w-]{10,}+",  # Slack
    r"(?<=hooks\.slack\.com/services/)[\w/]{20,}+",
    r"(?<=/api/webhooks/)\d{15,22}/[\w-]{30,}+",  # Discord
    r"AIza[\w-]{30,}+|ya29\.[\w.-]{20,}+|GOCSPX-[\w-]{20,}+",  # Google
    r"eyJ[\w-]{8,4096}+\.[\w-]{8,}+(?:\.[\w-]*+)?",  # JSON web tokens
    r"npm_[A-Za-z0-9]{30,}+|pypi-Ag[\w-]{30,}+|rubygems_[a-f0-9]{40,}+|dckr_pat_[\w-]{20,}+",
    r"(?:hf|gsk|r8|lin_api|sbp|ntn|secret|glsa|pplx|xai)[_-][A-Za-z0-9]{30,}+\w*+",
    r"SG\.[\w-]{16,32}\.[\w-]{16,}+",  # SendGrid
    r"(?:SK|key-|dapi|shp(?:at|ca|pa|ss)_|do[opr]_v1_)[a-f0-9]{32,}+",
    r"hv[sb]\.[\w-]{24,}+|tskey-[\w-]{20,}+|sq0(?:atp|csp)-[\w-]{20,}+",
    r"sntry[su]_[\w+/=]{30,}+|PMAK-[\w-]{30,}+|ATATT3[\w=-]{30,}+|dp\.(?:pt|st)\.[\w.]{30,}+",
    r"AGE-SECRET-KEY-1[A-Z0-9]{50,}+",
    r"\d{8,10}:AA[\w-]{30,}+",  # Telegram
)

_SECRET_NAME = (
    r"(?:pass(?:word|wd|phrase)|(?<=[_.-])(?:pass|pwd|pw|pat)|(?<=;)pwd|secret|token|credentials?"
    r"|(?:api|access|private|account|signing|encryption|master|license|auth|app|session)[_-]?key"
    r"|(?<=_)auth)(?:[_-]?(?:key|base|value|id|\d)){0,2}"
)
_QUOTED = r"""[br\\]?"[^"\n]{1,4096}+"|[br]?'[^'\n]{1,4096}+'"""
_VALUE = rf"""(?P<secret>{_QUOTED}|["']?[^\s"'`]++)"""
_SAME_COMMAND = r"[^\n|;&]{0,200}?"

# A reference to a secret, a type or a placeholder tells nothing, and explains much.
_NOT_A_SECRET = re.compile(
    r"""(?ix) \$\{?[a-z_]\w*\}? | \$\(.* | \$?\{\{.* | \{\w*\} | <[\w -]*>? | %s | \*+ | \.{3} | …
    | \[redacted\].* | none | null | nil | true | false | str | string | bytes | int | bool
    | required | optional | undefined | """
)
_CODE = re.compile(
    r"[A-Za-z_][A-Za-z_.]*[(\[][A-Za-z_.]*(?:[)\],(].*)?"
    r"|(?:self|os|process|settings|config|args|env)\.[\w.]+"
)
_PLAIN_WORD = re.compile(r"[A-Za-z][a-z_-]*[.,;:)]*|[^\w]+")


def unquoted(found: re.Match[str]) -> str:
    return found["secret"].strip("\\\"'")


def _any_value(found: re.Match[str]) -> bool:
    return not _NOT_A_SECRET.fullmatch(unquoted(found).rstrip(",;):"))


def _not_a_word(found: re.Match[str]) -> bool:
    return _any_value(found) and not _PLAIN_WORD.fullmatch(unquoted(found))


def _looks_random(found: re.Match[str]) -> bool:
    return _any_value(found) and is_distinctive(unquoted(found))


def is_distinctive(value: str) -> bool:
    """Whether it cannot well be a word, a number or code, as the password `postgres` can."""
    is_mixed = any(map(str.isdigit, value)) and any(map(str.isalpha, value))
    return is_mixed and len(value) >= 8 and not value.endswith(("]", ")"))


def _flag_value(found: re.Match[str]) -> bool:
    """`--token abc` holds a secret; "the --token flag" does not."""
    prose = ("flag", "option", "argument", "is", "to", "and", "or", "for", "with")
    return _any_value(found) and found["secret"] not in prose and found["secret"][0] != "-"


def _assigned(found: re.Match[str]) -> bool:
    """`password: hunter` on a line of its own holds a secret; "bad token: expected" does not."""
    if not _any_value(found) or _CODE.fullmatch(found["secret"]):
        return False
    if found[0].startswith(f"{found['secret']} = "):
        return False  # `self.token = token`
    if found["secret"][0] in "\\\"'":
        return any(character.isalnum() for character in found["secret"])
    if "=" in found["sign"] or found[0][:4].lower() == "pass":
        return not (found["sign"] == ":" and _followed_by_prose(found)) or _not_a_word(found)
    before = found.string[max(0, found.start() - 80) : found.start()].rpartition("\n")[2]
    return _not_a_word(found) or not (" " in before.strip(" -") or _followed_by_prose(found))


def _followed_by_prose(found: re.Match[str]) -> bool:
    after = found.string[found.end() : found.end() + 2]
    return after[:1] == " " and after[1:].isalpha()


class Shape(NamedTuple):
    hints: tuple[str, ...]  # only the lines that hold one of these are searched
    pattern: re.Pattern[str]
    holds_secret: Callable[[re.Match[str]], bool] = _any_value
    is_multiline: bool = False


_NAME_HINTS = ("pass", "pw", "_pat", ".pat", "-pat", "secret", "token", "credential", "key", "auth")
SHAPES = (
    Shape(
        ("private key",),
        re.compile(
            r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----"
            r"(?:(?:[^-]++|-(?!----))*+-----END [A-Z0-9 ]{0,60}-----"
            r"|(?:(?:\s|\\[rn])++(?:[A-Za-z0-9+/=]{8,}+|[\w-]++: [\w,-]++))*+))"  # it was cut short
        ),
        is_multiline=True,
    ),
    Shape(
        ("private key",),  # a host cuts the middle out of a long output, and with it the BEGIN line
        re.compile(
            r"(?P<secret>(?:[A-Za-z0-9+/=]{16,}+\s*+)++(?:[A-Za-z0-9+/=]++\s*+)?)"
            r"(?P<end>-----END [A-Z0-9 ]{0,40}PRIVATE KEY)?"
        ),
        lambda found: bool(found["end"]),
        is_multiline=True,
    ),
    Shape(
        ("",),
        re.compile(rf"(?<![A-Za-z0-9])(?P<secret>{'|'.join(_TOKEN_FORMATS)})"),
        is_multiline=True,
    ),
    Shape(("://",), re.compile(r"://[^\s/:]{0,128}:(?P<secret>[^\s/]{1,256})@")),
    Shape(
        ("://",),
        re.compile(r"://[\w.-]{1,64}:(?!\d+[/?#])(?P<secret>[^\s@]{1,128})@(?=[\w.-]{1,255})"),
    ),
    Shape(("://",), re.compile(r"https?://(?P<secret>[\w-]{20,256})@")),
    Shape(
        ("authorization", "cookie"),
        re.compile(
            r"""(?i)(?:authorization["']?: ?["']?(?:basic|bearer|token|digest|bot) |cookie: ?"""
            r"""(?=[\w.-]{1,64}=))(?P<secret>[^\s"']++(?:(?<=;) [^\s"']++)*+)"""
        ),
    ),
    Shape(("bearer",), re.compile(r"(?i)\bbearer (?P<secret>[\w.~+/=-]{12,}+)"), _not_a_word),
    Shape(
        ("sig", "key="),
        re.compile(r"(?i)[?&](?:key|sig|(?:x-amz-)?signature)=(?P<secret>[\w%+/=.-]{16,}+)"),
    ),
    Shape(
        ("--",),
        re.compile(rf"(?i)(?<![\w-])--(?=\w)[\w-]{{0,32}}?{_SECRET_NAME} +{_VALUE}"),
        _flag_value,
    ),
    Shape(
        ("mysql", "mariadb"), re.compile(rf"\b(?:mysql|mariadb){_SAME_COMMAND} -p(?!\s){_VALUE}")
    ),
    Shape(
        ("sshpass", " login", "mongo"),
        re.compile(rf"\b(?:sshpass|login|mongo(?:sh|dump|restore)?)\b{_SAME_COMMAND} -p ?{_VALUE}"),
    ),
    Shape(("redis-cli",), re.compile(rf"\bredis-cli{_SAME_COMMAND} (?:-a|--pass) {_VALUE}")),
    Shape(("pass:",), re.compile(rf" -pass(?:in|out|word)? pass:{_VALUE}")),
    Shape(
        ("htpasswd",),
        re.compile(rf"\bhtpasswd (?:-\w{{1,8}} ){{1,4}}(?:\S{{1,255}} ){{2}}{_VALUE}"),
        _not_a_word,
    ),
    Shape(
        ("gh secret",), re.compile(rf"\bgh secret set{_SAME_COMMAND} (?:-b ?|--body[ =]){_VALUE}")
    ),
    Shape(
        ("-stdin", "--with-token", "sudo -s", "chpasswd", "secret"),
        re.compile(
            rf"\b(?:echo(?: -n)?|printf(?: \S?%s\S{{0,3}})?) "
            rf"(?P<secret>{_QUOTED}|[^\s|]{{1,4096}}+) ?\|{_SAME_COMMAND}"
            r"(?:--(?:password|token)-stdin|--with-token|sudo -S|chpasswd"
            r"|secret (?:set|create|put))"
        ),
    ),
    Shape(
        ("curl",),
        re.compile(rf"""\bcurl{_SAME_COMMAND} (?:-u ?|--user[ =])["']?[^\s:]{{0,128}}:{_VALUE}"""),
    ),
    Shape(
        ("password", "identified", "secret_access_key"),
        re.compile(
            rf"(?i)\b(?:password|identified by|aws_secret_access_key) "
            rf"(?P<secret>{_QUOTED}|[\w/+]{{40}}\b)"
        ),
    ),
    Shape(
        ("machine ",),
        re.compile(r"\bmachine \S{1,255}\s{1,20}login \S{1,255}\s{1,20}password (?P<secret>\S++)"),
        is_multiline=True,
    ),
    Shape(
        _NAME_HINTS,
        re.compile(
            rf"""(?i){_SECRET_NAME}(?:\\?["']\]?)?[ \t]{{0,8}}(?P<sign>=>|:=|=(?!=)|:(?!:))"""
            rf"""[ \t]{{0,8}}{_VALUE}"""
        ),
        _assigned,
    ),
    Shape(
        ("_key",),
        re.compile(rf"(?<!PUBLIC)(?<!CACHE)_KEY[\"']?(?: ?= ?|: ){_VALUE}"),
        _looks_random,
    ),
    Shape(
        ("</",),
        re.compile(rf"(?i)<[\w.:-]{{0,32}}?{_SECRET_NAME}>(?P<secret>[^<\n]{{1,4096}}+)</"),
    ),
    Shape(
        ("value",),  # a name and its value, as Kubernetes and .NET list them
        re.compile(
            rf"""(?i){_SECRET_NAME}["']?,?\s{{1,40}}+["']?value["']?(?:: ?|=){_VALUE}""",
        ),
        is_multiline=True,
    ),
    Shape(
        ("pass", "secret", "token", "key"),
        re.compile(
            r"(?i)\b(?:password|passphrase|secret|token|api key)(?: for [\w .-]{1,40}?)? is:? "
            r"(?P<secret>(?=\S{0,64}?\d)(?=\S{0,64}?[a-z])\S{6,}+)"
        ),
    ),
)
SECRET_KEY = re.compile(rf"(?i)(?:{_SECRET_NAME}|authorization|cookie)$")
