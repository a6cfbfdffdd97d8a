"""Starts the service from a command line, for `serve` and for an installed export."""

from __future__ import annotations

import argparse
import gc
import logging
import os
import signal
import socket
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib.util import find_spec

from fairseq_compgen.errors import CompgenError, exit_on_error
from fairseq_compgen.runtime.parser import MIN_CONFIDENCE, Parser, check_options

NEEDED = ("starlette", "uvicorn", "jsonschema")
"""What the extra `serve` installs. The modules that import them are loaded once they are known to be there."""


def add_service_arguments(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--host", default="127.0.0.1", help="any but loopback needs a key in COMPGEN_API_KEY (default: %(default)s)"
    )
    parser.add_argument("--port", type=_port, default=8000, help="0 takes any free one (default: %(default)s)")
    parser.add_argument(
        "--min-confidence",
        type=float,
        default=MIN_CONFIDENCE,
        metavar="P",
        help="an answer below it is unsure, and makes no call (default: %(default)s)",
    )
    parser.add_argument(
        "--no-action-reply",
        default="Sorry, I cannot do that. Could you put it another way?",
        metavar="TEXT",
        help="what the assistant says when it withholds its answer (default: %(default)s)",
    )


def serve(load: Callable[[], Parser], name: str, args: argparse.Namespace, package: str) -> None:
    """Serves until it is interrupted or terminated. `package` is the one whose extra has the server."""
    if missing := [module for module in NEEDED if not find_spec(module)]:
        raise CompgenError(f"serving needs {' and '.join(missing)}; install {package} with its extra [serve]")
    import uvicorn

    from fairseq_compgen.service.access import MAX_BODY
    from fairseq_compgen.service.app import WORKER, application

    check_options(1, args.min_confidence)
    key = _key()
    with _bound_socket(args.host, args.port, key) as listener:
        parser = load()
        parser.parse(["hello"])  # whatever is loaded on first use
        app = application(parser, name, key, args.min_confidence, args.no_action_reply)
        # A library may quote what it reads, as sqlglot does with a query.
        logging.basicConfig(format="%(message)s")
        logging.captureWarnings(True)
        for handler in logging.root.handlers:
            handler.addFilter(lambda record: not (record.threadName or "").startswith(WORKER))
        gc.freeze()
        gc.set_threshold(700, 10, 10)  # Python's own, since other commands hardly collect
        config = uvicorn.Config(
            app, log_config=None, log_level="warning", access_log=False, timeout_graceful_shutdown=10
        )
        listener.listen(config.backlog)
        host, port = listener.getsockname()[:2]
        url = f"http://{f'[{host}]' if ':' in host else host}:{port}/v1"
        with suppress(KeyboardInterrupt):
            print(f"serving {name} at {url}; a request may hold {MAX_BODY // 2**20} MiB", file=sys.stderr, flush=True)
            uvicorn.Server(config).run([listener])


def main(load: Callable[[], Parser], name: str) -> None:
    """The command of an installed export, `python -m NAME.serve`."""
    parser = argparse.ArgumentParser(f"python -m {name}.serve", description="Answer chat-completion requests.")
    add_service_arguments(parser)
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    with exit_on_error():
        serve(load, name, parser.parse_args(), name)


def _key() -> str | None:
    from fairseq_compgen.service.access import KEY_VARIABLE

    key = os.environ.get(KEY_VARIABLE, "").strip()
    if not (key.isascii() and key.isprintable()):
        raise CompgenError(f"{KEY_VARIABLE} must be printable ASCII, since it travels in a header")
    return key or None


def _bound_socket(host: str, port: int, key: str | None) -> socket.socket:
    """It is bound before the model loads, so that a bad address is reported at once."""
    from fairseq_compgen.service.access import KEY_VARIABLE, is_loopback

    try:
        found = socket.getaddrinfo(host, port, type=socket.SOCK_STREAM)
        family, kind, protocol, _, address = min(found, key=lambda one: one[0] != socket.AF_INET)
        if not (key or is_loopback(str(address[0]))):
            raise CompgenError(f"other machines can reach {host}, so set {KEY_VARIABLE} to a key that they must send")
        listener = socket.socket(family, kind, protocol)
        listener.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, os.name == "posix")
        listener.bind(address)
    except (OSError, UnicodeError) as error:
        raise CompgenError(f"cannot listen on {host}, port {port}: {getattr(error, 'strerror', error)}") from None
    return listener


def _port(text: str) -> int:
    if not text.isdecimal() or int(text) > 65535:
        raise argparse.ArgumentTypeError(f"must be a whole number from 0 to 65535, not {text!r}")
    return int(text)
