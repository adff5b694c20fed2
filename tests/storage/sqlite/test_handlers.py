import riffle.topology  # noqa: F401 (which imports every message and handler)
from riffle.messages.maintenance import Import
from riffle.messages.requests import StoreRequest
from riffle.storage.sqlite.handlers import HANDLERS


def test_every_store_request_has_a_handler():
    assert StoreRequest.__subclasses__()
    # The writer serves an import itself, since that goes on over many transactions.
    assert set(StoreRequest.__subclasses__()) - set(HANDLERS) == {Import}
