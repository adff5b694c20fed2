"""`reflect` and `propose`: an agent reads the person's words, and the person decides."""

import shlex
import sys
from collections.abc import Sequence
from dataclasses import dataclass, field

import click
import trio

from ...adapters.hosts import readers
from ...base.errors import BadInput, RiffleError
from ...client import Client, Json, project_argument, working_folder
from ...domain.rules import reading
from ...domain.text.length import BYTES_PER_TOKEN
from ...messages.events import moment
from ..reflection import UnreadProject, mark_read, unread
from .output import counted, json_option, one_line, print_json, printable, short_path

_NOTHING = "You have said nothing that is unread. `riffle import-transcripts` adds past sessions."


@click.command()
@click.option(
    "--with", "reader", type=click.Choice(list(readers.READERS)), help="The agent that reads."
)
@click.option("--print", "only_print", is_flag=True, help="Print the words for any other reader.")
@click.option("--done", metavar="N", type=int, help="Mark as read what `--print` gave.")
@click.option("--project", metavar="P", help="Only this project: a folder or a name.")
@click.option(
    "--timeout",
    metavar="SECONDS",
    type=click.FloatRange(0, min_open=True),
    default=180,
    show_default=True,
    help="How long the agent may take over one batch.",
)
@click.option("--yes", "-y", is_flag=True, help="Do not ask before sending.")
@json_option
def reflect(
    reader: str | None,
    only_print: bool,
    done: int | None,
    project: str | None,
    timeout: float,
    yes: bool,
    as_json: bool,
) -> None:
    """Have an agent find the rules in what you have typed.

    It reads your own words, redacted, and each of them once. What it proposes waits in
    `riffle review`, and no agent is told a rule before you promote it.

    \b
    Examples:
      riffle reflect --with claude
      riffle reflect --print --project .
    """
    if bool(reader) + only_print + (done is not None) != 1:
        raise BadInput("choose one of `--with claude|codex|gemini`, `--print` and `--done N`")
    if reader:
        readers.program_of(reader)
    client = Client()
    projects = unread(client, project_argument(project))
    if reader:
        _have_read(Reflection(client, reader, timeout), projects, yes, as_json)
    elif done is not None:
        read = mark_read(client, (w for one in projects for w in one.words if w.seq <= done))
        print_json({"read": read}) if as_json else click.echo(f"Marked {read:,} as read.")
    else:
        _print(projects, as_json)


@click.command()
@click.argument("text")
@click.option("--quote", required=True, metavar="WORDS", help="What the person said, as typed.")
@click.option("--project", metavar="P", help="Where they said it. Default: this folder's project.")
@json_option
def propose(text: str, quote: str, project: str | None, as_json: bool) -> None:
    """Queue a rule for review, with the words that show it.

    \b
    Example:
      riffle propose "File tickets in the Billing project" --quote "put it in Billing"
    """
    project = project_argument(project) or working_folder()
    queued = Client().request("propose", text=text, quote=quote, project=project)
    if as_json:
        print_json(queued)
    elif not queued["filename"]:
        click.echo(f"Nothing was queued: {queued['reason']}.")
    else:
        verb = "Queued as" if queued["is_new"] else "Added to"
        click.echo(f"{verb} {printable(queued['filename'])}. `riffle review` decides it.")


@dataclass
class Reflection:
    """One run of a reader. A batch counts as read only once its proposals are queued."""

    client: Client
    reader: str
    timeout: float
    read: int = 0
    tokens: int = 0
    refused: int = 0
    filenames: dict[str, None] = field(default_factory=dict)

    def read_batch(self, project: str | None, batch: list[reading.Words], known: list[str]) -> None:
        """Adds what it finds to `known`, so that later batches word their repeats alike."""
        if any(map(reading.is_worth_reading, batch)):
            prompt = reading.prompt_for(batch, known, reading.AS_JSON)
            self.tokens += _tokens(prompt)
            answer = trio.run(readers.ask, self.reader, prompt, self.timeout)
            if (rules := reading.rules_in_answer(answer)) is None:
                said = f"“{one_line(answer, 120)}”" if answer.strip() else "nothing"
                raise RiffleError(f"`{self.reader}` gave no list of rules, but {said}")
            queued = [rule.text for rule in rules if self._queue(project, rule)]
            if len(rules) > 1 and not queued:
                raise RiffleError(f"`{self.reader}` quoted only words that you never said")
            known += [text for text in dict.fromkeys(queued) if text not in known]
        self.read += mark_read(self.client, batch)

    def _queue(self, project: str | None, rule: reading.FoundRule) -> bool:
        try:
            queued = self.client.request(
                "propose", text=rule.text, quote=rule.quote, project=project
            )
        except BadInput:
            self.refused += 1
            return False
        if queued["filename"]:
            self.filenames[queued["filename"]] = None
        return True


def _have_read(run: Reflection, projects: list[UnreadProject], yes: bool, as_json: bool) -> None:
    work = [(one, batch) for one in projects for batch in reading.batches(one.words)]
    if work:
        _announce(run.reader, projects, work)
        if not yes and sys.stdin.isatty():
            click.confirm("Send them?", abort=True, err=True)
    for number, (project, batch) in enumerate(work, 1):
        so_far = counted(len(run.filenames), "rule")
        click.echo(f"Reading batch {number} of {len(work)} ({so_far} so far)…", err=True)
        try:
            run.read_batch(project.id, batch, project.known)
        except RiffleError as error:
            left = counted(len(work) - number + 1, "batch", "batches")
            raise RiffleError(
                f"{error}. Nothing is lost: the next run goes on with the {left} left"
            ) from None
    if as_json:
        counts = {"read": run.read, "tokens": run.tokens, "refused": run.refused}
        return print_json({"filenames": list(run.filenames), **counts})
    if not work:
        return click.echo(_NOTHING)
    click.echo(
        f"Read {counted(run.read, 'passage')}, and found {counted(len(run.filenames), 'rule')}."
    )
    if run.refused:
        click.echo(f"Refused {counted(run.refused, 'proposal')} that did not quote your words.")
    if run.filenames:
        click.echo("No agent is told them until you decide, with `riffle review` or `riffle ui`.")


def _announce(
    reader: str,
    projects: Sequence[UnreadProject],
    work: Sequence[tuple[UnreadProject, list[reading.Words]]],
) -> None:
    tokens = sum(_tokens(reading.prompt_for(b, one.known, reading.AS_JSON)) for one, b in work)
    click.echo(
        f"This sends about {tokens:,} tokens to `{reader}`, and so to its model's provider: what "
        "you typed,\nthe call or question that it answered, and the rules known so far. Secrets "
        "are redacted.\n`riffle reflect --print` shows all of it.",
        err=True,
    )
    for one in projects:
        sessions = counted(len({passage["session"] for passage in one.passages}), "session")
        place = short_path(one.path) if one.path else "outside any project"
        click.echo(f"  {place}: {counted(len(one.passages), 'passage')} from {sessions}", err=True)


def _print(projects: Sequence[UnreadProject], as_json: bool) -> None:
    if as_json:
        passages = [_dated(passage) for one in projects for passage in one.passages]
        instructions = reading.instructions([], _how_to_propose("PROJECT", "LAST_SEQ"))
        return print_json({"passages": passages, "instructions": instructions})
    for one in projects:
        words = [passage for batch in reading.batches(one.words) for passage in batch]
        how = _how_to_propose(one.path, str(max(passage.seq for passage in words)))
        click.echo(printable(reading.prompt_for(words, one.known, how)))
    if not projects:
        click.echo(_NOTHING, err=True)


def _how_to_propose(project: str | None, last: str) -> str:
    where = f" --project {shlex.quote(project)}" if project else ""
    return (
        f"For each rule, run: riffle propose 'the rule' --quote 'their words'{where}\n"
        f"When all are given, run: riffle reflect --done {last}{where}"
    )


def _dated(passage: Json) -> Json:
    return {**passage, "at": moment(passage["at"]).isoformat().replace("+00:00", "Z")}


def _tokens(text: str) -> int:
    return len(text.encode()) // BYTES_PER_TOKEN
