"""`calibrate`. Questions go to standard error, so that `--json` still prints one object."""

import math
import operator
import sys
from collections.abc import Iterator, Sequence
from typing import TYPE_CHECKING, BinaryIO

import click

from ...base.errors import BadInput, RiffleError
from ...client import Client, Json
from .attention import is_ready, print_gates
from .output import counted, json_option, one_line, print_json, print_table, printable

if TYPE_CHECKING:
    from ...domain.recurrence.calibration import Calibration
    from ...domain.recurrence.comparison import Comparison

_Pair = tuple[str, str, bool]  # two texts, and whether they say the same
_Tagged = tuple[str, str, float, bool]  # the same, with their cosine

_PAIRS_TO_TAG = 30
_PAIRS_PER_REQUEST = 200
_TEXTS_AT_ONCE = 64
_LARGEST_FILE = 16 * 1024 * 1024
_ANSWERS = {"y": "y", "yes": "y", "n": "n", "no": "n", "s": "s", "skip": "s", "q": "q", "quit": "q"}


@click.command()
@click.option("--pairs", type=click.File("rb"), metavar="FILE", help="Read tagged pairs from FILE.")
@click.option("--canonicals", is_flag=True, help="Judge boosted canonicals, for the second gate.")
@click.option(
    "--kept", is_flag=True, help="Score this release on your earlier tags, without asking."
)
@click.option("--clear", is_flag=True, help="Discard your earlier tags.")
@json_option
def calibrate(
    pairs: BinaryIO | None, canonicals: bool, kept: bool, clear: bool, as_json: bool
) -> None:
    """Measure recurrence on your own statements.

    It shows you pairs to tag, and recommends a threshold. FILE is CSV, TSV, JSON Lines or JSON,
    with two texts and a tag for each pair: yes or no, 1 or 0, or a score from 0 to 5. Your tags
    are kept, so that you can score a later release or another model on them.

    \b
    Examples:
      riffle calibrate
      riffle calibrate --pairs pairs.csv
      riffle calibrate --canonicals
      riffle calibrate --kept
    """
    import msgspec

    if sum(map(bool, (pairs, canonicals, kept, clear))) > 1:
        raise BadInput("--pairs, --canonicals, --kept and --clear do different things; give one")
    client = Client()
    if canonicals:
        return _judge_canonicals(client, as_json)
    if clear:
        done = client.request("clear_tags")
        return (
            print_json(done)
            if as_json
            else click.echo(f"Discarded {counted(done['cleared'], 'tag')}.")
        )
    if pairs:
        given = _read(pairs)
        result = _calibrated(_with_cosines(client, given))
        _keep(client, given)
        return print_json(msgspec.to_builtins(result)) if as_json else _print_calibration(result)
    if not kept:
        _tag_sample(client)
    _score_kept_tags(client, as_json)


def _score_kept_tags(client: Client, as_json: bool) -> None:
    import msgspec

    from ...domain.recurrence.calibration import try_threshold

    kept = client.request("kept_tags")
    if not kept["pairs"]:
        raise BadInput(
            "no pair was tagged; answer y or n in `riffle calibrate`, or use --pairs FILE"
        )
    tagged = _with_cosines(client, [(p["first"], p["second"], p["same"]) for p in kept["pairs"]])
    result, trial = _calibrated(tagged), try_threshold(_compared(tagged), kept["threshold"])
    history = client.request(
        "record_score", pairs=len(tagged), precision=trial.precision, recall=trial.recall
    )
    if as_json:
        return print_json(msgspec.to_builtins(result) | history)
    _print_calibration(result)
    if len(history["scores"]) > 1:
        click.echo("\nOn your tags, at the threshold that was set:\n")
        print_table(
            ("release", "threshold", "pairs", "precision", "recall", "model"),
            (
                (
                    s["version"],
                    f"{s['threshold']:.2f}",
                    s["pairs"],
                    f"{s['precision']:.2f}",
                    f"{s['recall']:.2f}",
                    printable(s["model"]),
                )
                for s in history["scores"]
            ),
        )


def _keep(client: Client, pairs: Sequence[_Pair]) -> None:
    for start in range(0, len(pairs), _PAIRS_PER_REQUEST):
        some = pairs[start : start + _PAIRS_PER_REQUEST]
        client.request(
            "keep_tags", pairs=[{"first": a, "second": b, "same": same} for a, b, same in some]
        )


def _calibrated(tagged: Sequence[_Tagged]) -> "Calibration":
    from ...domain.recurrence import calibration

    return calibration.calibrate(_compared(tagged))


def _compared(tagged: Sequence[_Tagged]) -> "list[tuple[Comparison, bool]]":
    from ...domain.recurrence.comparison import compare

    return [(compare(a, b, cosine), same) for a, b, cosine, same in tagged]


def _read(file: BinaryIO) -> Sequence[_Pair]:
    from ...base.decoding import decode
    from ...domain.recurrence.pair_files import read_pairs

    if len(data := file.read(_LARGEST_FILE + 1)) > _LARGEST_FILE:
        raise BadInput(f"{file.name} is over 16 MB; a few hundred pairs are enough")
    if data.startswith((b"PK\3\4", b"\xd0\xcf\x11\xe0")):
        raise BadInput(f"{file.name} is a workbook or an archive; save the pairs as CSV")
    try:
        return read_pairs(decode(data))
    except BadInput as problem:
        raise BadInput(f"{file.name}: {problem}") from None


def _with_cosines(client: Client, pairs: Sequence[_Pair]) -> list[_Tagged]:
    from ...domain.recurrence.words import LONGEST_READ

    tagged = []
    for start in range(0, len(pairs), _TEXTS_AT_ONCE // 2):
        some = pairs[start : start + _TEXTS_AT_ONCE // 2]
        texts = [text[:LONGEST_READ] for pair in some for text in pair[:2]]
        vectors = iter(client.request("embed_texts", texts=texts))
        for (first, second, same), one, other in zip(some, vectors, vectors, strict=True):
            tagged.append((first, second, math.fsum(map(operator.mul, one, other)), same))
    return tagged


def _tag_sample(client: Client) -> None:
    """Ask about close pairs that have no tag yet."""
    kept = {frozenset((p["first"], p["second"])) for p in client.request("kept_tags")["pairs"]}
    sample = client.request("sample_pairs", size=min(_PAIRS_TO_TAG + len(kept), 1000))["pairs"]
    if not sample and not kept:
        raise RiffleError("no stored statements are close enough to compare yet; use --pairs FILE")
    if new := [p for p in sample if frozenset((p["first"], p["second"])) not in kept]:
        for pair, same in _ask_about(new[:_PAIRS_TO_TAG]):
            _keep(client, [(pair["first"], pair["second"], same)])


def _as_tagged(pair: Json, same: bool) -> _Tagged:
    return pair["first"], pair["second"], pair["cosine"], same


def _ask_about(pairs: Sequence[Json]) -> Iterator[tuple[Json, bool]]:
    click.echo("Do these say the same? y: yes, n: no, s: skip, q: that is enough", err=True)
    for number, pair in enumerate(pairs, 1):
        texts = "".join(f"\n  {one_line(pair[which], 600)}" for which in ("first", "second"))
        click.echo(f"\n{click.style(f'{number}/{len(pairs)}', dim=True)}{texts}", err=True)
        answer = _ask("The same?", "ynsq")
        if answer == "q":
            break
        if answer != "s":
            yield pair, answer == "y"
    click.echo(err=True)


def _ask(question: str, choices: str) -> str:
    """Ask until one of `choices` is given. The end of the input counts as the last choice."""
    while True:
        click.echo(f"{question} [{'/'.join(choices)}] ", nl=False, err=True)
        line = sys.stdin.buffer.readline().decode(errors="replace") if sys.stdin else ""
        if not (line and sys.stdin.isatty()):
            click.echo(err=True)
        answer = _ANSWERS.get(line.strip().lower(), "?") if line else choices[-1]
        if answer in choices:
            return answer


def _print_calibration(result: "Calibration") -> None:
    click.echo(f"{counted(result.pairs, 'pair')}, of which {result.restatements:,} say the same.\n")
    print_table(
        ("threshold", "linked", "precision", "recall", ""),
        (
            (
                f"{trial.threshold:.2f}",
                trial.linked,
                f"{trial.precision:.2f}" if trial.linked else "-",
                f"{trial.recall:.2f}",
                click.style("recommended", fg="green") * (trial.threshold == result.recommended),
            )
            for trial in result.thresholds
        ),
    )
    click.echo(f"\nSet `threshold = {result.recommended:.2f}` under [recurrence] in config.toml.")
    if result.pairs < _PAIRS_TO_TAG or result.restatements in (0, result.pairs):
        click.echo(f"This is a rough guide: it takes about {_PAIRS_TO_TAG} pairs, of both kinds.")


def _judge_canonicals(client: Client, as_json: bool) -> None:
    import msgspec

    from ...domain.recurrence.gates import CANONICALS_TO_JUDGE

    sample = client.request("sample_canonicals", size=CANONICALS_TO_JUDGE)["pairs"]
    if not sample:
        raise RiffleError("nothing has been boosted yet; try again once statements have recurred")
    tagged = []
    for pair, is_right in _ask_about(sample):
        client.request("judge_canonical", id=pair["id"], is_right=is_right)
        _keep(client, [(pair["first"], pair["second"], is_right)])
        tagged.append(_as_tagged(pair, is_right))
    attention = client.request("attention_status")
    if as_json:
        gates = {"boost_rate": attention["boost_rate"], "ready": is_ready(attention)}
        return print_json(msgspec.to_builtins(_calibrated(tagged)) | attention["gates"] | gates)
    print_gates(attention)
    if is_ready(attention) and _ask("\nBoth gates hold. Turn recurrence on?", "yn") == "y":
        _turn_on(client)
        click.echo("Recurrence is on, and the recorded boosts have been applied.")


def _turn_on(client: Client) -> None:
    """Enable recurrence in `config.toml`, keeping its comments, and in the running service."""
    from ...config.editing import editing

    with editing(client.home.config) as document:
        document.setdefault("recurrence", {})["enabled"] = True
    client.request("enable_recurrence")
