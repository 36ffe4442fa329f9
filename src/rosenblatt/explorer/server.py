"""The explorer in a browser, for this machine alone."""

import logging
import socket
from collections.abc import Callable
from typing import Any

from panel.io.server import get_server
from tornado.web import ErrorHandler

from rosenblatt.explorer.data import Offer
from rosenblatt.explorer.layout import layout

ADDRESS = "127.0.0.1"


def serve(own: Offer | None, port: int, ready: Callable[[str], object]) -> None:
    """Serve until Ctrl-C. `ready` is given the address. A port of 0 means any that is free."""
    with socket.create_server((ADDRESS, port)) as probe:
        port = probe.getsockname()[1]
    hosts = [f"{ADDRESS}:{port}", f"localhost:{port}"]
    layout(own)  # Anything that must be compiled, or that fails, does so before the first visitor.
    logging.getLogger("tornado.access").setLevel(logging.ERROR)
    server = get_server(lambda: layout(own), port, ADDRESS, hosts, title="Rosenblatt", start=False, show=False)
    _refuse_strangers(server._tornado, hosts)
    server.start()
    server.io_loop.add_callback(ready, f"http://{hosts[0]}/")
    try:
        server.io_loop.start()
    except KeyboardInterrupt:
        server.unlisten()


def _refuse_strangers(application: Any, hosts: list[str]) -> None:
    """Bokeh checks only a websocket's Origin. A site could rebind its name to this machine, and read the page."""
    find_handler, origins = application.find_handler, [None, *(f"http://{host}" for host in hosts)]

    def guarded(request: Any, **options: Any) -> Any:
        if request.headers.get("Host") in hosts and request.headers.get("Origin") in origins:
            return find_handler(request, **options)
        return application.get_handler_delegate(request, ErrorHandler, {"status_code": 403})

    application.find_handler = guarded
