"""Trouble that passes by itself: time-outs, rate limits, dropped connections and flaky CI."""

from collections.abc import Sequence

from .output import is_a_complaint, shows_failure
from .purposes import purpose_of
from .shell import Command
from .tables import any_of

_STATUS = (
    r"\b(?:error|status|code|http\S*|response|failed with|responded with|returned|got)[:= ]+E?"
)
_TRANSIENT = {
    "a rate limit": any_of(
        r"rate.?limit(?:ed| exceeded| reached|error|_error)",
        r"(?:exceeded|hit|reached).{0,30}rate limit",
        rf"too ?many ?requests|{_STATUS}429\b|throttling ?exception",
        r"request ?limit ?exceeded|reduce your request rate|requests per (?:minute|second)",
    ),
    "a network time-out": any_of(
        r"\bE(?:SOCKET)?TIMEDOUT\b",
        r"(?:connection|operation|read|request|handshake|connect) timed? ?out",
        r"(?:Read|Connect)Timeout|i/o timeout|network timeout|deadline exceeded|operation too slow",
        r"TimeoutError\W+(?:timed out|The operation)|urlopen error timed out|Timeout was reached",
        r"timeout awaiting|Client\.Timeout|socket\.timeout|curl: \(28\)|ERR_SOCKET_TIMEOUT",
        rf"{_STATUS}408\b|while waiting for connection",
        r"timeout expired|(?:connection|connect|read|network|request|socket)[ -]time-?out\b(?!=)",
    ),
    "a dropped connection": any_of(
        r"\bECONNRESET\b|connection (?:was )?(?:reset|aborted|closed|broken|lost)|socket hang up",
        r"no data received|unexpected (?:EOF while reading|end of stream)|\bEPIPE\b",
        r"recv (?:error|failure)|non-properly terminated|SSL_ERROR_SYSCALL|copy: unexpected EOF",
        r"UND_ERR_SOCKET|premature (?:close|EOF|end)|ChunkedEncodingError"
        r"|retrieval incomplete|\b(?:http\w*|urllib3)\.\S*(?:Read|Write|Protocol)Error"
        r"|(?:server|peer|remote host) (?:disconnected|closed)|connection (?:terminated|dropped)",
        r"empty reply from server|remote end (?:closed|hung up)|early EOF|IncompleteRead",
        r"transfer closed with|unexpected disconnect|other side closed|curl: \((?:18|35|52|56)\)",
    ),
    "an unreachable network": any_of(
        r"temporary failure (?:in name resolution|resolving)|could ?n.t resolve (?:host|proxy)",
        r"\bEAI_AGAIN\b|\bE(?:NET|HOST)UNREACH\b|network is unreachable|no route to host",
        r"spurious network error|could not translate host name|socket\.gaierror",
    ),
    "a server in trouble": any_of(
        r"service (?:temporarily )?unavailable|bad gateway|gateway time-?out|overloaded_error",
        rf"{_STATUS}(?:50[234]|529)\b|too many 5\d\d error",
        r"try again (?:later|in a)|temporarily unavailable|serv(?:er|ice) (?:is )?(?:too )?busy",
        r"mirror sync in progress",
        r"too many (?:clients|connections)|system is (?:starting up|shutting down|in recovery)",
        r"\bLOADING \w+ is loading|server has gone away|lost connection to \w+ server",
    ),
    "a lock held for a moment": any_of(
        r"could not get lock|database is locked|lock (?:wait )?timeout|text file busy",
        r"deadlock (?:detected|found)|could not serialize access",
    ),
    "flaky CI": any_of(
        r"runner has received a shutdown|lost communication with the server|runner system failure",
        r"(?<![\w/.-])flaky(?![\w/.-])|passed on retry|job was (?:cancell?ed|preempted)",
        r"the operation was canceled",
    ),
}
_NO_ANSWER = any_of(
    r"ECONNREFUSED|connection refused|connection to .{0,60} was refused|ConnectionRefusedError",
    r"\bENOTFOUND\b|name or service not known|no such host|unable to resolve host",
    rf"internal server error|{_STATUS}500\b",
)
# A database that refuses has to be started, as has whatever a test needs. Other servers come back.
_DATABASE = any_of(
    r"sql|postgres|psycopg|redis|mongo|database|\.sock\b|\b(?:5432|3306|6379|27017)\b"
)
_TRANSIENT_IN_A_DOWNLOAD = any_of(
    _NO_ANSWER.pattern,
    r"(?:failed|could ?n.t|unable) to connect|couldn't connect|timed out",
    r"network (?:error|issue|problem|connectivity|request)|connection (?:error|interrupted|failed)",
    r"incomplete.download|download (?:was )?(?:interrupted|incomplete)",
)
_NOT_THE_NETWORK = any_of(
    r"\bassert|\bexpected:? \S|^\S+:\d+(?::\d+)?: |(?:Name|Import|Syntax)Error"
)
# Such an error is only the result. Its cause stands elsewhere in the output.
_NOTHING_ARRIVED = any_of(
    r"from versions: none|^npm |failed to get|download|fetch|connection|network"
)
_REFUSED_FOR_GOOD = any_of(r"\b(?:error|http\S*):? (?:40[134]|413)\b(?!.*rate limit)")
_NO_RETRY = any_of(r"--retries[ =]0\b")
_TIMEOUT_STATUS = 124
_GAVE_UP_WAITING = any_of(r"^(?:Error: )?Command timed out")
# In a test, or while waiting for a rollout, running out of time is the failure itself.
_OUT_OF_TIME = any_of(
    r"\btimed[ -]out\b(?! waiting)|\w*Timeout(?:Error|Exception)\b|(?:didn't|did not) respond"
)
_SAID_TO_PASS = any_of(r"\b(?:temporary|transient) (?:issue|problem|error|failure|network)")
# Run with `-s` or `-q`, or captured from a shell, these say why by their status alone.
_NETWORK_STATUSES = {"curl": (5, 6, 7, 16, 18, 28, 52, 55, 56, 92), "wget": (4,)}


def transient(
    command: Command | None, lines: Sequence[str], causes: Sequence[str], exit_code: int | None
) -> str | None:
    """The passing trouble that a failure comes from, if it does."""
    gave_up = exit_code == _TIMEOUT_STATUS or any(map(_GAVE_UP_WAITING.match, lines))
    if gave_up and not shows_failure(lines):
        return "a time-out"
    purpose = purpose_of(command) if command else "run"
    text = "\n".join(_evidence(purpose, lines, causes))
    if reason := next((name for name, sign in _TRANSIENT.items() if sign.search(text)), None):
        return reason
    downloading = purpose in ("fetch", "install") or "unable to access" in text
    if downloading and _TRANSIENT_IN_A_DOWNLOAD.search(text):
        return "an unreachable server"
    if command and exit_code in _NETWORK_STATUSES.get(command.program, ()):
        return "an unreachable server"
    if purpose != "test" and _OUT_OF_TIME.search(text):
        return "a time-out"
    if purpose != "test" and _NO_ANSWER.search(text) and not any(map(_DATABASE.search, causes)):
        return "an unreachable server"
    # Only a retry makes pip say that its index did not answer.
    if command and "from versions: none" in text and _NO_RETRY.search(" ".join(command.arguments)):
        return "an index that gave no answer"
    return "temporary, as the tool itself says" if _SAID_TO_PASS.search(text) else None


def _evidence(purpose: str, lines: Sequence[str], causes: Sequence[str]) -> Sequence[str]:
    """Mostly just the causes: a test may be named after a time-out, and a build survive one."""
    evidence = [line for line in causes if not _NOT_THE_NETWORK.search(line)]
    if not evidence or any(map(_REFUSED_FOR_GOOD.search, evidence)):
        return []
    is_explained = any(map(is_a_complaint, causes)) and not any(
        map(_NOTHING_ARRIVED.search, causes)
    )
    return lines if purpose == "fetch" or (purpose != "test" and not is_explained) else evidence
