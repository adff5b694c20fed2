import riffle.topology  # noqa: F401 (which imports every message and handler)
from riffle.messages.requests import StoreRequest
from riffle.storage.sqlite.handlers import HANDLERS


def test_every_store_request_has_a_handler():
    assert StoreRequest.__subclasses__()
    assert set(StoreRequest.__subclasses__()) <= set(HANDLERS)
