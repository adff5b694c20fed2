"""The export's records against the schema."""

from contextlib import closing

import pytest

from riffle.storage.export.records import TABLE_RECORDS, TableRecord
from riffle.storage.sqlite.database import open_for_writing
from riffle.storage.sqlite.migrations import migrate


@pytest.fixture
def database(tmp_path):
    with closing(open_for_writing(str(tmp_path / "riffle.db"))) as empty:
        migrate(empty)
        yield empty


def test_every_record_can_be_selected_and_fills_the_required_columns(database):
    for kind in TABLE_RECORDS:
        assert len(database.execute(kind.query()).description) == len(kind.__struct_fields__)
        if kind.row is TableRecord.row:
            required = database.column(
                'SELECT name FROM pragma_table_info(?) WHERE "notnull" AND dflt_value IS NULL',
                kind.table,
            )
            assert set(required) <= set(kind.__struct_fields__), kind.table


def test_a_record_comes_after_those_that_it_refers_to(database):
    tables = [kind.table for kind in TABLE_RECORDS]
    for place, table in enumerate(tables):
        parents = database.column('SELECT "table" FROM pragma_foreign_key_list(?)', table)
        assert set(parents) <= set(tables[: place + 1]), table
