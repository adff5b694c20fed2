"""Labelled Claude Code sessions, read from the git repositories that publish them.

Each folder of `--data` whose name begins with `sessions` holds two files. `sources.json` lists
each `repo` with its `sessions`: the `session` id, the `blob` of its transcript, and its `start`.
`labels.jsonl` has the `repo`, the call's id as `ref`, and a `label` for each failure; a lesson also
has its `cluster` and the `key` words that a warning of it must hold. No weight is fitted on a
folder whose name ends in `held-out`.
`--repositories` holds each git directory as `OWNER+NAME/repo`.
"""

import json
import re
import subprocess
from dataclasses import dataclass
from pathlib import Path

_CWD = re.compile(r'"cwd": ?"([^"]+)"')


@dataclass
class Repository:
    name: str
    git_directory: Path
    blobs: dict[str, str]  # by session, the oldest first
    labels: dict[str, dict]  # by the id of a call or a prompt
    is_held_out: bool

    def sessions(self, project):
        """Each session's id and records, as if it had run in the folder `project`.

        A resumed session repeats the records of the one before it, so those are left out.
        """
        seen = set()
        for session, blob in self.blobs.items():
            command = ["git", "-C", self.git_directory, "cat-file", "blob", blob]
            text = subprocess.check_output(command).decode(errors="replace")
            if first := _CWD.search(text):
                text = text.replace(first[1], str(project))
            records = [
                record
                for record in map(_parsed, text.split("\n"))
                if record and record.get("uuid") not in seen and not record.get("isSidechain")
            ]
            seen |= {record["uuid"] for record in records if "uuid" in record}
            yield session, records

    def lesson_of(self, call):
        """The name that all meetings with one lesson share, if this call is one."""
        label = self.labels.get(call, {})
        return label.get("cluster") if label.get("label") == "lesson" else None


def repositories(data, clones):
    found = []
    for folder in sorted(data.glob("sessions*/")):
        lines = (folder / "labels.jsonl").read_text().splitlines()
        labels = sorted(map(json.loads, lines), key=lambda label: bool(label.get("cluster")))
        for source in json.loads((folder / "sources.json").read_text()):
            name, sessions = source["repo"], sorted(source["sessions"], key=lambda s: s["start"])
            found.append(
                Repository(
                    name,
                    clones / name.replace("/", "+") / "repo",
                    {one["session"]: one["blob"] for one in sessions},
                    {label["ref"]: label for label in labels if label["repo"] == name},
                    folder.name.endswith("held-out"),
                )
            )
    if not found:
        raise SystemExit(f"{data} holds no sessions/sources.json")
    return found


def write_transcript(path, records):
    with path.open("a") as file:
        file.writelines(f"{json.dumps(record)}\n" for record in records)


def blocks(record, kind):
    content = record.get("message", {}).get("content")
    return [one for one in content if one.get("type") == kind] if isinstance(content, list) else []


def text_in(content):
    if isinstance(content, str):
        return content
    return "\n".join(one.get("text", "") for one in content or () if isinstance(one, dict))


def _parsed(line):
    try:
        record = json.loads(line)
    except ValueError:
        return None
    return record if isinstance(record, dict) else None
