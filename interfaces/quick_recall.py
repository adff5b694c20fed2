"""`riffle recall` in its usual forms, without click or the client.

Start-up is most of what a person waits for. So the query is sent before anything slow is imported,
and the rest is imported while the service searches. Anything unusual, such as an error or a service
that is down, is left to the full command.
"""

import _socket
import sys
from _json import encode_basestring_ascii

from .. import __version__
from ..adapters.working_folder import project_argument, working_folder
from ..config.home import Home

_PATIENCE_SECONDS = 2
_CHUNK_BYTES = 256 * 1024
_VALUES = {"--limit": int, "--budget": int, "--min-score": float, "--kind": str, "--project": str}


def main(arguments: list[str]) -> bool:
    """Whether it has printed the answer. If not, it has printed nothing."""
    connection = _socket.socket(_socket.AF_UNIX)
    try:
        fields = _fields_of(arguments)
        as_json = fields.pop("json", False)
        connection.settimeout(_PATIENCE_SECONDS)
        Home().at_socket(connection.connect)
        connection.sendall(_encoded(fields))

        import json

        from .recall_output import print_answer

        received = b"".join(iter(lambda: connection.recv(_CHUNK_BYTES), b""))
        answer = json.loads(received.partition(b"\n")[2])  # an error has no body
    except (OSError, ValueError):
        return False
    finally:
        connection.close()
    print_answer(answer, as_json=bool(as_json), has_budget="budget" in fields)
    return True


def _fields_of(arguments: list[str]) -> dict[str, object]:
    """Raises `ValueError` for what only click should judge. The service checks the values."""
    fields: dict[str, object] = {}
    words: list[str] = []
    rest = iter(arguments)
    for argument in rest:
        if argument in _VALUES and (value := next(rest, None)):
            given = project_argument(value) if argument == "--project" else value
            fields[argument[2:].replace("-", "_")] = _VALUES[argument](given)
        elif argument in ("--json", "--explain"):
            fields[argument[2:]] = True
        elif argument == "--":
            words += rest
        elif argument.startswith("-"):
            raise ValueError(argument)
        else:
            words.append(argument)
    folder = working_folder()
    header = {"op": "recall", "client": __version__, "python": sys.executable, "folder": folder}
    return fields | header | {"query": " ".join(words), "cwd": folder}


def _encoded(fields: dict[str, object]) -> bytes:
    pairs = (
        f'"{name}":{encode_basestring_ascii(v) if isinstance(v, str) else str(v).lower()}'
        for name, v in fields.items()
        if v is not None
    )
    return f"{{{','.join(pairs)}}}\n".encode()
