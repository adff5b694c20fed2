"""The places in which a secret stands: after its name, in a command, in a URL, near a login.

The surer the place, the less is asked of the value. `DB_PASSWORD=` takes any value but a
placeholder; "the password is" takes one that looks chosen; and a value that is merely near a word
such as "login" must look random.

Every pattern begins at a fixed word, and either is bounded or consumes all that it reads, so
no input makes the search go back over the same characters more than a fixed number of times.
"""

import re
from collections.abc import Callable
from typing import NamedTuple

from .secret_formats import TOKEN
from .secret_values import (
    ends_in_a_number,
    is_code,
    is_digest,
    is_location,
    is_placeholder,
    looks_chosen,
    looks_random,
    looks_strong,
)

_PASSWORD = (
    r"pass(?:word|wd|phrase|code|wort)|(?:(?<=[_.-])|(?<=store)|(?<=key)|(?<=ssh))(?:pass|pwd|pw)"
    r"|(?<=;)pwd|requirepass|masterauth|psk|rootpw|bindpw"
)
_NAME = (
    rf"(?:(?P<password>{_PASSWORD})|secret|token|credentials?|(?<=[_.-])pat|(?<=_)o?auth"
    r"|(?:api|access|private|account|signing|encryption|master|license|auth|app|session|client"
    r"|subscription|shared)[_-]?key)"
    r"(?:[_-]?(?:key|base|value|string|data|prod|production|staging|dev|test|old|new|\d)){0,2}"
)
_NAME_HINTS = (
    "pass",
    "pw",
    "psk",
    "_pat",
    ".pat",
    "-pat",
    "secret",
    "token",
    "cred",
    "key",
    "auth",
)
_NAME_START = re.compile(
    r"p(?:ass|w|sk|at|rivate)|s(?:ecret|igning|ession|ubscription|hared)|a(?:pi|pp|cc|uth)|token"
    r"|cred|oauth|client|encryption|master|license|requirepass|rootpw|bindpw|_key"
)
# Also words that name a secret only when a likely value follows.
_LOOSE_NAME = (
    rf"(?:{_NAME}|api key|(?<!public)(?<!primary)(?<!cache)_key"
    r"|(?<![a-z])(?:pass|pwd|pw|creds|auth)|(?-i:(?<=[a-z])(?:Pass|Pwd)|PASS))"
)
_FILLER = (
    r"(?:is|s|was|are|be|to|now|set|of|use|it|it's|its|still|just|here|will|should|as|the"
    r"|value|changed"
    r"|reset|str|string|default|cdata|below|follows"
    r"|(?:for|on|of)(?: [\w.@'-]{1,30}){1,4}?(?= is| to|:| =))"
)

_SPACE = r"(?:[ \t]|\\\r?\n){1,40}+"  # in a command, whose line may be continued
_QUOTED = r"""[br\\@]?"[^"\n]{1,4096}+"|[br]?'[^'\n]{1,4096}+'|`[^`\s]{1,4096}+`"""
_VALUE = rf"""(?P<secret>{_QUOTED}|["']?[^\s"'`]++)"""
_SAME_COMMAND = r"(?:[^\n|;&]|(?<=\\)\n){0,200}?"

_OTHER_LANGUAGES = (
    r"passwort|kennwort|mot de passe|contraseña|senha\b|пароль|密码|パスワード|비밀번호"
)
_CUE = re.compile(
    r"(?i)pass(?:word|wd|phrase|code)|secret|token(?!s|iz)|credential|bearer|psk|cookie|pgpass"
    r"|log ?in|sign[ -]?in|auth(?!or\b|ors)|api.?key|identified|hmac|dsn|webhook"
    rf"|securestring|pw\b|密钥|fernet|wi-?fi|{_OTHER_LANGUAGES}"
    r"|(?:(?<![a-z])|(?-i:(?=[A-Z])))(?:key|pass|pwd?|creds?|pat|admin|root|user(?:name)?|salt"
    r"|connect|jwt|sid|sess(?:ion)?id|sig)(?-i:(?![a-z]))"
)
_LOGIN_CUE = re.compile(  # in lower case
    r"pass(?:word|wd|phrase)|secret|cred(?:ential)?s?\b|log ?in|sign[ -]?in|auth\b|pw\b"
    rf"|securestring|admin\b|root\b|connect(?:ion)?\(|/u(?:ser)?:|wi-?fi|{_OTHER_LANGUAGES}"
)
_LATER_CUE = re.compile(
    r"(?i)\W{1,6}(?:(?:as|is|for) (?:[\w-]{1,20} ){0,3}|[#/]{1,2} ?(?:\w{1,20} ){0,2}"
    r"|>\W*[\w./-]{0,30}?)"
    r"(?:password|secret|token|key)"
)
_NO_SECRET_LABEL = re.compile(
    r"(?i)(?:(?<!session)(?<!sess)(?<!\bs)(?<![a-z]{2}val)id|ids|sha\d*|hash|digest"
    r"|checksum|commit|etag"
    r"|pub(?:lic|lishable)?[ _-]?key|(?:cache|primary|foreign|sort|partition|idempotency)[ _-]?key"
    r"|fingerprint|address|name|file|path|version|branch|integrity|base64|ssh-\w+|request|mint)"
    r"\W{1,6}\Z"
)
_DIRECT_NAME = re.compile(rf"(?i)(?:{_NAME}|_key|api key|bearer|authorization)\W{{1,6}}\Z")
_SURE_NAME = re.compile(r"(?i)(?:password|secret|token|api[ _-]?key)\W+(?:is|was)\W")
_SECRET_COLUMN = re.compile(r"(?i)(?:^|[|,]) *(?:password|secret|token|api key) *(?:[|,]|$)")
_SECRET_SECTION = re.compile(r"(?i)\W*(?:secret|credential|password|token|api.?key)s?\W*:\W*")
_ONLY_SYNTAX = re.compile(r"\W*+(?:(?:value|default|string)\W*+)?")
_IDENTIFIER = re.compile(
    r"[a-z]{2,12}[_-]|[A-Z]+_[A-Z]+_|.*[a-z]{4}[/_-]|[A-Za-z]+/[\d.]+$"
    r"|0x.{1,16}$|.*%[\dA-F]{2}.*%|[/_$#&*-]"
)
_MIXED = r"\w+/~!#$%^&*-"
_CONTEXT_CHARACTERS = 80


def unquoted(found: re.Match[str]) -> str:
    value = found["secret"]
    return value.lstrip("br@").strip("\\\"'`") if value[-1] in "\"'`" else value.strip("\\\"'")


def _any_value(found: re.Match[str]) -> bool:
    return not is_placeholder(unquoted(found))


def _chosen(found: re.Match[str]) -> bool:
    value = unquoted(found)
    return (looks_chosen(value) or looks_random(value)) and not is_code(found["secret"])


def _random(found: re.Match[str]) -> bool:
    value = unquoted(found)
    return looks_random(value) and not (is_digest(value) or is_location(value) or is_code(value))


def _is_token(found: re.Match[str]) -> bool:
    """`sk-1234-fix-the-login-redirect` is a branch, and `ghp_xxxxxxxxxxxxxxxx` an example."""
    if tail := found["tail"]:
        is_unbroken = len(tail) >= 30 and tail.isalnum()
        return is_unbroken or (bool(re.search(r"[^\W_]{14}", tail)) and looks_random(tail))
    return _any_value(found)


def _flag_value(found: re.Match[str]) -> bool:
    """`--token abc` holds a secret; "the --token flag" does not."""
    prose = ("flag", "option", "argument", "is", "to", "and", "or", "for", "with", "TEXT")
    value = found["secret"]
    is_syntax = value[0] in "-|\\" or len(value) == 1 or value.startswith(("id=", "KEY="))
    return _any_value(found) and value not in prose and not is_syntax


def _not_a_port(found: re.Match[str]) -> bool:
    return _flag_value(found) and not re.fullmatch(r"(?:[\d.]+:)*\d{2,5}(?:/\w+)?", unquoted(found))


def _assigned(found: re.Match[str]) -> bool:
    """`password: hunter` on a line of its own holds a secret; "bad token: expected" does not."""
    written, value = found["secret"], unquoted(found)
    if is_placeholder(value) or not value[:1].strip() or not any(map(str.isalnum, value)):
        return False
    is_quoted = written[-1] in "\"'`"
    line = found.string[max(0, found.start() - 80) : found.start("sign")].rpartition("\n")[2]
    # As in an environment, a URL or a flag, and unlike a keyword argument.
    is_setting = found["sign"] == "=" and not line.endswith(" ") and "(" not in line
    if is_setting and found["password"] and not is_quoted and line[-2:].isupper():
        return not re.match(r"[a-z_.]{4,}[(\[]|/[a-z]", value)
    if is_setting and found["password"] and re.search(r"(?:--[\w=-]*|[?&;])\w*$", line):
        return not (is_code(written) or is_location(value))  # a flag, a query, a connection string
    if (not is_quoted and is_code(written)) or is_location(value):
        return False
    value = value if is_quoted else value.rstrip(",;)}")
    if looks_chosen(value) or looks_random(value):
        return True
    if value.replace("_", "").replace(".", "").isdigit():
        return bool(found["password"]) or len(value) >= 12  # not `max_token = 4096`
    if re.search(r"(?i)(?<![a-z])(?:password|token|secret|key)(?![a-z])", value):
        return False  # a label, a message or another variable's name
    if is_quoted:  # a person chooses a password, but no machine issues the token "invalid"
        return bool(found["password"]) or (len(value) >= 12 and written[0] != "`")
    after = found.string[found.end() : found.end() + 2]
    is_prose = after[:1] == " " and after[1:] not in ("", "#", "\n", " ")
    is_variable = written != value or not re.fullmatch(r"[A-Z]?[a-z]+|.*[^\w].*", value)
    if is_setting:
        return not is_variable or line[-2:].isupper()
    is_alone = " " not in line.strip(" -\t*")
    return not (is_prose or is_variable) and bool(found["password"] or (is_alone and value[5:]))


def _follows_its_name(found: re.Match[str]) -> bool:
    value = unquoted(found)
    if value.isalpha() and len(value) < 16:
        return False
    is_label = re.search(r"[a-z]{3}[_./-][a-z]{3}|[A-Z]{2}[_-][A-Z\d]|=[^=]|/|\.\w+:\d", value)
    if len(value) >= 32 and is_digest(value):
        return bool(_SURE_NAME.match(found[0]))
    is_name = is_label and not (looks_strong(value) or ends_in_a_number(value))
    return _random(found) or (_chosen(found) and not is_name and not is_digest(value))


def _is_kubernetes_data(found: re.Match[str]) -> bool:
    above = found.string[max(0, found.start() - 2000) : found.start()].rpartition("\n---")[2]
    keys = re.findall(r"(?m)^(\w+):", above)
    is_data = keys[-1:] in (["data"], ["stringData"]) and "kind: ConfigMap" not in above
    return is_data and _any_value(found)


def _is_near_a_cue(found: re.Match[str]) -> bool:
    """A random value near a word such as "key", or a chosen one near a word such as "login"."""
    text, (start, end), value = found.string, found.span("secret"), found["secret"][:200]
    is_random, is_strong = looks_random(value), looks_strong(value)
    is_identifier = _IDENTIFIER.match(value) and not (is_strong or ends_in_a_number(value))
    nearby = text[max(0, start - 4 * _CONTEXT_CHARACTERS) : start]
    if not (is_random or is_strong) and (is_identifier or not _LOGIN_CUE.search(nearby.lower())):
        return False
    *above, before = nearby.split("\n")
    before, after = before[-_CONTEXT_CHARACTERS:], text[end : end + _CONTEXT_CHARACTERS]
    context = _heading(above, before) + before
    if not (_CUE.search(context) or _LATER_CUE.match(after)):
        return False
    if _NO_SECRET_LABEL.search(before[-30:]) or is_location(value) or is_placeholder(value):
        return False
    if is_random and _DIRECT_NAME.search(before[-50:]):
        return True
    is_in_a_name = before.endswith(("\\", ".")) or re.match(r"\.[a-z]|[(\[]", after)
    if is_in_a_name or is_digest(value) or is_identifier:
        return False
    is_quoted = before.endswith(('"', "'")) and after.startswith(before[-1])
    return (is_random or is_strong) or (
        looks_chosen(value)
        and (ends_in_a_number(value) or not re.search(r"[_/%-]", value))
        and (is_quoted or not re.search(r"[{};]|\w\(| = ", before + after.partition("\n")[0]))
        and bool(_LOGIN_CUE.search(context.lower()))
    )


def _heading(above: list[str], before: str) -> str:
    """The earlier lines that label a value: a table's header, its name, or its YAML parents."""
    if before.lstrip().startswith("|") or "," in before:
        return "".join(filter(_SECRET_COLUMN.search, above))
    if _ONLY_SYNTAX.fullmatch(before):
        labels = [line for line in above if re.search(r"[a-zA-Z]{3}", line)]
        return " ".join(labels[-3 if "default" in before else -1 :])[-2 * _CONTEXT_CHARACTERS :]
    depth = len(before) - len(before.lstrip())
    for line in reversed(above):
        if line.strip() and (indent := len(line) - len(line.lstrip())) < depth:
            if _SECRET_SECTION.fullmatch(line):
                return "secret "
            depth = indent
    return ""


class Shape(NamedTuple):
    """A pattern with a group named `secret`, and a test of each match."""

    hints: tuple[str, ...]  # only the lines that hold one of these are searched, if any is given
    pattern: str  # compiled when a hint first calls for it
    holds_secret: Callable[[re.Match[str]], bool] = _any_value
    is_multiline: bool = False  # the whole text is searched
    starts: re.Pattern[str] | None = None  # it is tried only where this matches the lowered text


def _option(programs: str, flags: str, test: Callable[[re.Match[str]], bool]) -> Shape:
    """An option that takes a secret when it is given to one of these programs."""
    names = programs.split(", ")
    pattern = rf"\b(?:{'|'.join(names)}){_SAME_COMMAND}\s(?:{flags}){_VALUE}"
    return Shape(tuple(names), pattern, test)


SHAPES = (
    Shape(
        ("private key",),
        r"(?P<secret>-----BEGIN [A-Z0-9 ]{0,40}PRIVATE KEY(?: BLOCK)?-----"
        r"(?:(?:[^-]++|-(?!----))*+-----END [A-Z0-9 ]{0,60}-----"
        r"|(?:(?:\s|\\[rn])++(?:[A-Za-z0-9+/=]{8,}+|[\w-]++: [\w,-]++))*+))",
        lambda found: len(found["secret"]) > 50,
        is_multiline=True,
    ),
    Shape(
        ("private key",),  # a host cuts the middle out of a long output, and with it the BEGIN line
        r"(?P<secret>(?:[A-Za-z0-9+/=]{16,}+\s*+)++(?:[A-Za-z0-9+/=]++\s*+)?)"
        r"(?P<end>-----END [A-Z0-9 ]{0,40}PRIVATE KEY)?",
        lambda found: bool(found["end"]),
        is_multiline=True,
    ),
    Shape(
        ("private-lines",),  # PuTTY
        r"Private-Lines: \d+\s+(?P<secret>(?:[A-Za-z0-9+/=]{8,}+\s)++)",
        is_multiline=True,
    ),
    Shape((), TOKEN, _is_token, is_multiline=True),
    # URLs
    Shape(("://",), r'://[^\s/:"\[]{0,128}:(?P<secret>[^\s/"]{1,256})@'),
    Shape(
        ("://",),
        r'://[\w.-]{1,64}:(?!\d+[/?#])(?P<secret>[^\s@"]{1,128})@(?=[\w.-]{1,255})',
    ),
    Shape(("://",), r"https?://(?P<secret>[\w!-]{10,256}+):?@", _chosen),
    Shape(
        ("@",),  # without a scheme, as Go's and Oracle's drivers take them
        r"(?<![\w./:-])\w{1,64}+[:/](?P<secret>[\w!#$%^&*+.-]{6,128}+)@(?!sha\d)[a-z]",
        _follows_its_name,
    ),
    Shape(
        ("sig", "key=", "code="),
        r"(?i)[?&](?:key|code|sig|(?:x-amz-)?signature)=(?P<secret>[\w%+/=.-]{16,}+)",
        _chosen,
    ),
    # Headers
    Shape(
        ("authorization", "cookie"),
        r"""(?i)(?:authorization["']?: ?["']?(?:basic|bearer|token|digest|bot) |cookie: ?"""
        r"""(?=[\w.-]{1,64}=))(?P<secret>[^\s"'`]++(?:(?<=;) [^\s"']++)*+)""",
    ),
    Shape(
        ("authorization", "bearer"),
        r"""(?i)(?:authorization["']?[:=,] ?["']?(?:[a-z-]{2,20} )?|\bbearer )"""
        r"(?P<secret>[\w.~+/=!@#-]{8,}+)",
        _chosen,
    ),
    # Commands
    Shape(
        ("--", "-pass", "-store", "-key", "-token", "-secret", "-newp", "-srcp", "-destp"),
        rf"(?i)(?<![\w-])-(?:-(?=\w)[\w-]{{0,32}}?|store|key|new|src|dest)?"
        rf"{_NAME}{_SPACE}{_VALUE}",
        _flag_value,
    ),
    _option("mysql, mariadb", r"-p(?!\s)", _any_value),
    _option(
        "sshpass, login, mongo, twine, mosquitto_, smbmap",
        rf"-p(?:{_SPACE}|(?![a-z]))",
        _not_a_port,
    ),
    _option("sqlcmd, bcp, ipmitool, mosquitto_, zip, unzip", rf"-P(?:{_SPACE})?", _not_a_port),
    _option("redis-cli, valkey-cli", rf"(?:-a|--pass){_SPACE}", _flag_value),
    _option("ldap, add-generic-password, add-internet-password", rf"-w{_SPACE}", _flag_value),
    _option("ssh-keygen, openssl, 7z, rar", rf"-[NPk]{_SPACE}|-p(?!ass|ub|key)", _chosen),
    _option("curl", rf"""-[a-zA-Z]{{0,6}}u{_SPACE}["']?(?=[^\s:]{{8,256}}+:["']?\s)""", _chosen),
    _option("snmp", rf"-[cAX]{_SPACE}", _chosen),
    Shape(("net user",), rf"\bnet user \S{{1,255}} {_VALUE}", _chosen),
    # Or else the command that removes a text would store it again.
    _option("riffle forget", rf"--matching(?:=|{_SPACE})", _flag_value),
    _option("gh secret set", "-b ?|--body[ =]", _any_value),
    _option("curl", rf"""(?:-b|--cookie){_SPACE}["']?[\w.-]{{1,64}}=""", _any_value),
    _option(
        "curl, http, xh, smbclient",
        rf"""(?:-[a-zA-Z]{{0,6}}[uU]|-a|--(?:proxy-)?user|--auth)(?:=|{_SPACE})?"""
        rf"""["']?[^\s:%]{{0,128}}[:%](?!//)""",
        _flag_value,
    ),
    Shape(
        (" -",),  # the letters that programs most often take a password with
        rf"""\s-[a-zA-Z]{{0,5}}?[pPwkKauUt](?:=|{_SPACE})?["']?(?P<secret>[^\s"':]++)""",
        _random,
    ),
    Shape(
        (" -p", " /p"),  # after a user's name, or a word that calls for a password
        rf"(?:\s(?:[-/][uU]|--user(?:name)?)[\s:=]|keychain|\.p(?:fx|12)\b){_SAME_COMMAND}"
        rf"\s[-/][pP](?:[=:]|{_SPACE}){_VALUE}",
        lambda found: _not_a_port(found) and _follows_its_name(found),
    ),
    Shape(
        ("auth ", "login "),  # there, even what could be a commit's hash is a token
        r"\b(?:auth|login) (?:(?:[a-z]{1,12} )?-[tkp] )?(?P<secret>[\da-f]{32,64}+)(?!\S)",
    ),
    Shape(("pass:",), rf"\s-pass(?:in|out|word)? pass:{_VALUE}"),
    Shape(
        ("htpasswd", "rabbitmqctl"),
        r"\b(?:htpasswd (?:-\w{1,8} ){1,4}(?:\S{1,255} ){1,2}"
        rf"|rabbitmqctl (?:add_user|change_password) \S{{1,255}} ){_VALUE}",
        _chosen,
    ),
    Shape(
        ("-stdin", "--with-token", "sudo -s", "passwd", "secret"),
        rf"\b(?:echo(?: -n)?|printf(?: \S?%s\S{{0,3}})?) "
        rf"(?P<secret>{_QUOTED}|[^\s|]{{1,4096}}+) ?\|{_SAME_COMMAND}"
        r"(?:--(?:password|token)-stdin|--with-token|sudo -S|passwd"
        r"|secrets? (?:set|create|put))",
    ),
    Shape(
        ("env ", "set ", "setx "),  # Dockerfiles, fish, csh and cmd, which need no `=`
        rf"\b(?:ENV|set(?:env|x| -\w{{1,4}})) [A-Z\d_]{{0,40}}?(?i:{_NAME}){_SPACE}{_VALUE}",
        _flag_value,
    ),
    # Files and code
    Shape(
        ("password", "identified"),
        rf"(?:\bPASSWORD|(?i:with password|identified (?:with \w{{1,40}} )?by)) (?:= N)?"
        rf"(?!`)(?P<secret>{_QUOTED})",
    ),
    Shape(
        ("machine ",),
        r"\bmachine \S{1,255}\s{1,20}login \S{1,255}\s{1,20}password (?P<secret>\S++)",
        is_multiline=True,
    ),
    Shape(
        (":5432:", ":*:"),  # .pgpass
        r""":(?:5432|\*):[\w*-]{1,64}:[\w*-]{1,64}:(?P<secret>[^\s"']++)""",
    ),
    Shape(
        ("kind: secret",),  # every value of a Kubernetes secret
        rf"(?m)^ {{2,8}}[\w.-]{{1,64}}: {_VALUE}",
        _is_kubernetes_data,
        is_multiline=True,
    ),
    Shape(
        _NAME_HINTS,
        rf"""(?i){_NAME}(?:\\?["'`]\]?|\*\*)?"""
        r"(?:(?:: ?| )&?(?:str|string|bytes|secretstr|optional\[str\])\??(?= ?=))?[ \t]{0,40}+"
        r"(?P<sign>=>|[:?]=|:-(?=\S)|=(?![=~])|:(?!:))(?:\*\*(?= ))?"
        rf"(?:[ \t]*+[|>][+-]?\r?\n\s{{1,40}}+|{_SPACE})?{_VALUE}",
        _assigned,
        starts=_NAME_START,
    ),
    Shape(
        ("</",),
        rf"(?i)<[\w.:-]{{0,32}}?{_NAME}>(?P<secret>[^<\n]{{1,4096}}+)</",
    ),
    Shape(
        ("value",),  # a name and its value, as Kubernetes and .NET list them
        rf"""(?i){_NAME}["']?,?\s{{1,40}}+["']?(?P<sign>value)["']?(?:: ?|=){_VALUE}""",
        _assigned,
        starts=_NAME_START,
    ),
    # Any other syntax, and prose
    Shape(
        _NAME_HINTS,
        rf"(?i){_LOOSE_NAME}(?-i:(?:_[A-Z]{{1,12}}){{0,2}})"
        rf"(?:[^\w\n]{{1,6}}+{_FILLER}\b){{0,4}}"
        r"""(?:[\s:=,(){|>?"'`*\\\[\]→–—]|-(?=[\s>])){1,40}+"""
        r"""(?=(?P<secret>(?<=["'`])[!#-&(-\[\]-_a-~]{6,256}+(?=[\\"'`])"""
        rf"|(?a:[{_MIXED}][.@=?{_MIXED}]{{4,256}}[={_MIXED}](?<!\*)(?![\w(\[→]))))",
        _follows_its_name,
        starts=_NAME_START,
    ),
    Shape(
        (),
        rf"(?a)(?<![{_MIXED}])(?=[{_MIXED}]{{8}})"
        r"(?=[A-Za-z_+/~!@#$%^&*-]*+\d|(?:[a-z]{0,4}+[A-Z]++){4})"  # passes over words quickly
        rf"(?P<secret>[{_MIXED}]++(?:@[\w!#$%^&*]++(?![.:/]))?(?:==?(?![\w\"']\w))?)",
        _is_near_a_cue,
        is_multiline=True,
    ),
)
SECRET_KEY = re.compile(rf"(?i)(?:{_NAME}|authorization|cookie)$")
