"""The embedder owns the one model. It answers queries while its loader clears the backlog."""

from typing import assert_never

import numpy as np

from ...adapters.model.files import ModelUnavailable
from ...adapters.runtime import background
from ...base.errors import Unavailable
from ...messages.channels import Inbox
from ...messages.memories import StoreAdvanced
from ...messages.search import EmbedderRequest, EmbedQuery, EmbedTexts, KnownWords, QueryVector
from .loader import LONGEST_LOAD, ModelLoader
from .ports import EmbedderPorts

__all__ = ["EmbedderPorts", "embedder"]

_NO_MODEL = "this needs the embedding model; `riffle status` says why there is none"


async def embedder(inbox: Inbox[EmbedderRequest | StoreAdvanced], ports: EmbedderPorts) -> None:
    if ports.settings.model.name == "none":
        async for mail in inbox:
            if not isinstance(mail, StoreAdvanced):
                mail.reply.fail(Unavailable(_NO_MODEL))
        return

    loader = ModelLoader(inbox, ports)
    async with background() as tasks:
        tasks.start_soon(loader.run)
        async for mail in inbox:
            if isinstance(mail, StoreAdvanced):
                loader.hear_of_news()
            elif isinstance(mail, EmbedTexts):
                tasks.start_soon(_serve, mail, loader)  # it may be long, and queries come first
            else:
                await _serve(mail, loader)


async def _serve(request: EmbedderRequest, loader: ModelLoader) -> None:
    try:
        model = await loader.model(
            LONGEST_LOAD if isinstance(request, EmbedTexts) else request.patience
        )
        if model is None:
            return request.reply.fail(Unavailable(_NO_MODEL))
        match request:
            case EmbedQuery():
                row = await model.embed_query(request.text)
                request.reply.answer(QueryVector(model.fingerprint, row.vectors, row.background))
            case KnownWords():
                request.reply.answer(await model.known(request.words))
            case EmbedTexts():
                rows = [await model.embed([text]) for text in request.texts]
                request.reply.answer([np.frombuffer(row, np.float32).tolist() for row in rows])
            case _:
                assert_never(request)
    except ModelUnavailable as failure:
        loader.hear_of(failure)
        request.reply.fail(Unavailable(str(failure)))
    finally:
        if isinstance(
            request, EmbedTexts
        ):  # no longer in flight, so a crash would not redeliver it
            request.reply.fail(Unavailable("the embedder was interrupted; try again"))
