"""The service's routes, as an ASGI application."""

from __future__ import annotations

import asyncio
import json
import logging
import time
import traceback
from collections.abc import Awaitable, Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from typing import Any

from starlette.applications import Starlette
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import Response
from starlette.routing import Route

from fairseq_compgen.errors import CompgenError
from fairseq_compgen.runtime.answer import Answer
from fairseq_compgen.runtime.parser import Parser
from fairseq_compgen.service.access import check_access, read_body
from fairseq_compgen.service.reply import reply_to
from fairseq_compgen.service.request import RequestError, field, json_object, read_chat
from fairseq_compgen.service.response import completion, events

logger = logging.getLogger(__name__)

WORKER = "parsing"
"""Starts the name of the one thread that sees the sentences."""

_SENTENCE_KEYS = ("sentence", "source", "text")


@dataclass(frozen=True)
class Service:
    parser: Parser
    name: str
    min_confidence: float
    no_action: str
    started: int

    def chat(self, request: Request, body: bytes) -> Response:
        chat = read_chat(json_object(body))
        answer = self._answer(chat.sentence, "messages")
        reply = reply_to(chat, self.parser.form, answer.target if answer.sure and not answer.faults else None)
        whole = completion(chat, reply, self.name, self.no_action)
        whole["compgen"] = {"confidence": answer.confidence, "unused": answer.unused, "withheld": reply.withheld}
        if chat.stream:
            return Response("".join(events(whole, chat.include_usage)), media_type="text/event-stream")
        return _json(whole)

    def parse(self, request: Request, body: bytes) -> Response:
        given = json_object(body)
        key = next((key for key in _SENTENCE_KEYS if key in given), _SENTENCE_KEYS[0])
        answer = self._answer(
            field(given, key, str), key, field(given, "now", str, None), field(given, "n_best", int, 1)
        )
        return Response(answer.as_json() + "\n", media_type="application/json")

    def models(self, request: Request, body: bytes) -> Response:
        """There is one model, and it answers to any name."""
        model = {"id": self.name, "object": "model", "created": self.started, "owned_by": "local"}
        return _json(model if request.path_params else {"object": "list", "data": [model]})

    def _answer(self, sentence: str, param: str, now: str | None = None, n_best: int = 1) -> Answer:
        try:
            (answer,) = self.parser.parse([sentence], now, n_best, self.min_confidence)
        except CompgenError as error:
            raise RequestError(str(error).replace("--n-best", "n_best").removeprefix("--")) from None
        if answer.error:
            raise RequestError(answer.error, param)
        return answer


def application(parser: Parser, name: str, key: str | None, min_confidence: float, no_action: str) -> Starlette:
    """Sentences are parsed one at a time, so that no answer depends on other requests and memory stays level."""
    service = Service(parser, name, min_confidence, no_action, int(time.time()))
    worker = ThreadPoolExecutor(1, WORKER)

    def guarded(handler: Callable[[Request, bytes], Response]) -> Callable[[Request], Awaitable[Response]]:
        async def endpoint(request: Request) -> Response:
            try:
                check_access(request, key)
                if request.method != "POST":
                    return handler(request, b"")
                body = await read_body(request)
                return await asyncio.get_running_loop().run_in_executor(worker, handler, request, body)
            except RequestError as error:
                return _error(error)
            except ClientDisconnect:
                return _error(RequestError("the body is incomplete"))
            except Exception as error:  # its message may quote the sentence, so only its kind and place are logged
                place = "".join(traceback.format_tb(error.__traceback__))
                logger.error("error: %s while answering a request, in\n%s", type(error).__name__, place)
                return _error(RequestError("the service failed to answer; its log says where", status=500))

        return endpoint

    async def no_route(request: Request, error: Any) -> Response:
        routes = "POST /v1/chat/completions, POST /parse and GET /v1/models"
        return _error(RequestError(f"{error.detail}: there are {routes}", status=error.status_code), error.headers)

    routes = [
        Route("/v1/chat/completions", guarded(service.chat), methods=["POST"]),
        Route("/parse", guarded(service.parse), methods=["POST"]),
        Route("/v1/models", guarded(service.models)),
        Route("/v1/models/{model:path}", guarded(service.models)),
    ]
    return Starlette(routes=routes, exception_handlers={HTTPException: no_route})


def _error(error: RequestError, headers: dict[str, str] | None = None) -> Response:
    kind = "server_error" if error.status >= 500 else "invalid_request_error"
    body = {"error": {"message": str(error), "type": kind, "param": error.param, "code": error.code}}
    return _json(body, error.status, {"WWW-Authenticate": "Bearer"} if error.status == 401 else headers)


def _json(body: object, status: int = 200, headers: dict[str, str] | None = None) -> Response:
    """It is written in ASCII, since a request's text may hold half of a surrogate pair."""
    return Response(json.dumps(body), status, headers, "application/json")
