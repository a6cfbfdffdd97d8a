"""Decides who may ask, and how much a request may hold."""

from __future__ import annotations

import hmac
import ipaddress
from urllib.parse import urlsplit

from starlette.requests import Request

from fairseq_compgen.service.request import RequestError

KEY_VARIABLE = "COMPGEN_API_KEY"
MAX_BODY = 2**20


def is_loopback(host: str) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


def check_access(request: Request, key: str | None) -> None:
    """With a key, every request needs it. Without one, only this machine's programs may ask.

    A web page can make a browser send a request to loopback. The Origin header then names the page's site, or the Host
    header does if the site has pointed its own name at 127.0.0.1.
    """
    headers = request.headers
    if key:
        scheme, _, given = headers.get("authorization", "").partition(" ")
        if scheme.lower() != "bearer" or not hmac.compare_digest(given.strip().encode("latin-1"), key.encode()):
            raise RequestError("send the service's key as 'Authorization: Bearer KEY'", None, 401, "invalid_api_key")
    elif not all(map(_is_local, [f"//{headers.get('host', 'localhost')}", *headers.getlist("origin")])):
        raise RequestError(f"only localhost is served, unless {KEY_VARIABLE} is set for the service", None, 403)


def _is_local(url: str) -> bool:
    try:
        return is_loopback(urlsplit(url).hostname or "")
    except ValueError:
        return False


async def read_body(request: Request) -> bytes:
    """Stops as soon as the limit is passed. A chunked body does not declare its length."""
    body, size = bytearray(), int(request.headers.get("content-length", 0))
    if size <= MAX_BODY:
        async for part in request.stream():
            body += part
            if (size := len(body)) > MAX_BODY:
                break
    if size > MAX_BODY:
        raise RequestError(f"a request may hold at most {MAX_BODY} bytes", None, 413, "request_too_large")
    return bytes(body)
