"""The embedder owns the one model. It answers queries while its loader clears the backlog."""

from contextlib import closing
from typing import assert_never

import numpy as np

from ...adapters.model.files import ModelUnavailable
from ...adapters.runtime import background
from ...base.errors import Unavailable
from ...messages.channels import Inbox
from ...messages.memories import StoreAdvanced
from ...messages.search import EmbedderRequest, EmbedQuery, EmbedTexts, KnownWords, QueryVector
from .loader import LONGEST_LOAD, EmbedderPorts, ModelLoader

__all__ = ["EmbedderPorts", "embedder"]

_NO_MODEL = "this needs the embedding model; `riffle status` says why there is none"


async def embedder(inbox: Inbox[EmbedderRequest | StoreAdvanced], ports: EmbedderPorts) -> None:
    if ports.settings.model.name == "none":
        async for mail in inbox:
            if not isinstance(mail, StoreAdvanced):
                mail.reply.fail(Unavailable(_NO_MODEL))
        return

    loader = ModelLoader(inbox, ports)

    async def serve(mail: EmbedderRequest | StoreAdvanced) -> None:
        if isinstance(mail, StoreAdvanced):
            loader.store_advanced()
        else:
            await _serve(mail, loader)

    with closing(loader):
        async with background() as tasks:
            tasks.start_soon(loader.run)
            await inbox.serve_concurrently(serve)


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
                vector = QueryVector(model.fingerprint, row.vectors, row.background, row.routine)
                request.reply.answer(vector)
            case KnownWords():
                request.reply.answer(await model.known(request.words))
            case EmbedTexts():
                rows = [await model.embed([text]) for text in request.texts]
                request.reply.answer([np.frombuffer(row, np.float32).tolist() for row in rows])
            case _:
                assert_never(request)
    except ModelUnavailable as failure:
        loader.model_failed(failure)
        request.reply.fail(Unavailable(str(failure)))
