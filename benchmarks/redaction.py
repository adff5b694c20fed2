"""How many secrets get past redaction, how much ordinary text it changes, and what it costs."""

import base64
import random
import string
import sysconfig
import time
from pathlib import Path

from riffle.domain.text.redaction import redact

from .harness import Figure, Report, Table, main
from .ingest import sentences

FORMS = Path(__file__).with_name("data") / "secret-forms.txt"
VALUES_A_FORM = 10
WORDS = ("harbor", "Falcon", "Copper", "meadow", "Winter", "pepper", "Summit", "Lantern")
HOSTILE = ("-", "password=", "password ", "a1B2", "://a:", "token:\n", "'", " -p", "key ", "A")


def values(dice):
    """One of each kind. Half of the passwords are two words and a number, as people make them."""
    letters = string.ascii_letters + string.digits
    chosen = dice.choice(["", "", "-", "_"]).join(dice.sample(WORDS, 2)) + str(dice.randrange(2100))
    password = dice.choice([chosen, "".join(dice.choices(letters, k=15)) + "4"])
    return {
        "password": password + dice.choice(["", "", "!"]),
        "token": "".join(dice.choices(letters, k=dice.choice([24, 32, 40]))),
        "hex": dice.randbytes(dice.choice([16, 20, 32])).hex(),
        "base64": base64.b64encode(dice.randbytes(32)).decode(),
    }


def leaks(form, dice):
    """How many of its values leave eight characters in a row."""
    count = 0
    for _ in range(VALUES_A_FORM):
        [(kind, value)] = [pair for pair in values(dice).items() if f"{{{pair[0]}}}" in form]
        left = redact(form.replace("\\n", "\n").replace(f"{{{kind}}}", value))
        count += any(value[start : start + 8] in left for start in range(len(value) - 7))
    return count


def changed_lines(files):
    total = changed = 0
    for file in files:
        text = file.read_text(errors="replace")
        lines, kept = text.split("\n"), set(redact(text).split("\n"))
        total, changed = total + len(lines), changed + sum(line not in kept for line in lines)
    return total, changed


def cpu_seconds(texts):
    began = time.process_time()
    for text in texts:
        redact(text)
    return time.process_time() - began


def measure(options):
    dice, forms = random.Random(0), FORMS.read_text().splitlines()
    leaked = [leaks(form, dice) for form in forms]
    corpora = {"Python's own modules": sorted(Path(sysconfig.get_path("stdlib")).glob("*.py"))}
    for folder in sorted(options.data.glob("ordinary-text/*")) if options.data else ():
        corpora[folder.name] = [path for path in folder.rglob("*") if path.is_file()]
    counts = {name: changed_lines(files) for name, files in corpora.items()}
    total, changed = map(sum, zip(*counts.values(), strict=True))

    size = 20_000 if options.quick else 100_000
    cpu_seconds(piece * 10 for piece in HOSTILE)  # patterns are compiled when first needed
    short, long = (
        [min(cpu_seconds([piece * (length // len(piece))]) for _ in range(3)) for piece in HOSTILE]
        for length in (size, 10 * size)
    )
    statements = sentences(20_000)
    return Report(
        "Redaction",
        f"""`benchmarks/data/secret-forms.txt` has {len(forms)} ways to write a secret, each tried
        with {VALUES_A_FORM} generated values. A model that had read the patterns wrote them, and
        only the rule for base64 that begins with a slash was changed afterwards. A value leaks if
        eight characters of it in a row are left.
        Every changed line of ordinary text is counted, even where it held a real credential
        or a test's. Beside Python's modules, that text is each folder in `FOLDER/ordinary-text/`.
        Time is CPU time, on {len(HOSTILE)} texts that repeat a piece of a secret's syntax.""",
        [
            Figure(
                "Secrets that leak",
                100 * sum(leaked) / (VALUES_A_FORM * len(forms)),
                "%",
                at_most=10,
                baseline=f"{sum(map(bool, leaked))} forms leak at least once",
            ),
            Figure("Ordinary lines changed", 1000 * changed / total, "in 1,000", at_most=1),
            Figure(
                "Ten times the text takes, at worst",
                max(more / less for less, more in zip(short, long, strict=True)),
                "×",
                at_most=20,
                baseline=f"the slowest takes {max(long):.1f} s for {10 * size:,} characters",
            ),
            Figure(
                "A plain statement takes", 1e6 * cpu_seconds(statements) / len(statements), "µs"
            ),
        ],
        [
            Table(
                "Ordinary text",
                ["Text", "Lines", "Changed", "In 1,000"],
                [[name, *count, 1000 * count[1] / count[0]] for name, count in counts.items()],
            )
        ],
    )


if __name__ == "__main__":
    main(measure)
