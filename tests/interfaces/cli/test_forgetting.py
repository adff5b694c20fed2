import json
import sqlite3
from contextlib import closing

import pytest

from riffle.client import Client

SECRET = "Zq7x" + "Lm29VbTk84RwYp3N"


@pytest.mark.parametrize(("answer", "left"), [("", 2), ("n\n", 2), ("y\n", 1)])
def test_matching_shows_what_would_go_and_needs_a_yes(riffle, answer, left):
    client = Client()
    client.remember("We bill Quokka Ltd on \x1b[31mMondays")
    client.remember("Tabs are for makefiles")
    done = riffle("forget", "--matching", "quokka", input=answer)
    assert "We bill Quokka Ltd on" in done.stdout
    assert "\x1b" not in done.stdout
    assert (done.returncode, client.status()["memories"]) == (left - 1, left)


def test_doctor_reports_a_stored_secret_and_only_redact_removes_it(riffle):
    client = Client()
    client.remember("The staging password is SOON")
    riffle("stop")
    with closing(sqlite3.connect(client.home.database)) as database, database:
        database.execute("UPDATE memories SET text = replace(text, 'SOON', ?)", (SECRET,))

    shown = riffle("doctor", "--mend").stdout + riffle("redact", input="n\n").stdout
    assert "1 secret stored" in shown
    assert "The staging password is [redacted]" in shown
    assert SECRET not in shown
    assert SECRET in client.list()["memories"][0]["text"]

    assert json.loads(riffle("redact", "--json", input="y\n").stdout)["secrets"] == 1
    assert client.list()["memories"][0]["text"] == "The staging password is [redacted]"
    assert "none is stored" in riffle("doctor").stdout


def test_a_backup_that_cannot_be_restored_is_reported_and_refused(riffle, riffle_home):
    Client().remember("Tabs are for makefiles")
    riffle("stop")
    [backup] = riffle_home.glob("backups/*.db")
    backup.write_bytes(b"")
    assert "cannot be restored" in riffle("doctor").stdout
    assert riffle("restore", backup.name).returncode == 1
    assert len(Client().list()["memories"]) == 1
