"""How a message to memory finds the function that serves it."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar, overload

from ...config.home import Home
from ...config.settings import Settings
from ...messages.requests import Request

if TYPE_CHECKING:  # the store is built from the modules that import this one
    from .store import Store

T = TypeVar("T")


class Transaction(NamedTuple):
    """What a handler is given. All that it writes is committed together, or not at all."""

    store: "Store"
    home: Home
    settings: Settings
    now: float


Handler = Callable[[Transaction, Any], T]
HANDLERS: dict[type, Handler[object]] = {}


@overload
def handles(kind: type[Request[T]]) -> Callable[[Handler[T]], Handler[T]]: ...
@overload
def handles(kind: type) -> Callable[[Handler[None]], Handler[None]]: ...
def handles(kind: type) -> Callable[[Handler[Any]], Handler[Any]]:
    """Register the handler of one type of message. For a request, it returns the reply."""

    def register(handler: Handler[Any]) -> Handler[Any]:
        HANDLERS[kind] = handler
        return handler

    return register


def handle(tx: Transaction, message: object) -> object:
    return HANDLERS[type(message)](tx, message)
