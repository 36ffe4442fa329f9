"""The explorer in a browser, for the one user who started it."""

import asyncio
import errno
import json
import secrets
import socket
import threading
import warnings
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, HTTPError, RequestHandler
from tornado.websocket import WebSocketClosedError, WebSocketHandler

from rosenblatt.core.errors import SettingError, TrainingWarning
from rosenblatt.core.wording import option
from rosenblatt.explorer.data import LessonTable
from rosenblatt.explorer.markup import SCRIPT, STYLE, template
from rosenblatt.explorer.session import Session
from rosenblatt.explorer.ticket import Ticket

ADDRESS = "127.0.0.1"


def serve(user_table: LessonTable | None, port: int, ready: Callable[[str], object], *, browser: bool) -> None:
    """Serve until Ctrl-C. `ready` is given the address. A port of 0 means any that is free."""
    listener = _listen_on(port)
    port = listener.getsockname()[1]
    token = secrets.token_urlsafe(24)
    hosts = [f"{ADDRESS}:{port}", f"localhost:{port}"]
    address = f"http://{hosts[0]}/?token={token}"
    Session(user_table).answer({})  # Anything that must be compiled, or that fails, does so before the first visitor.
    ticket = Ticket()
    # The page shows these as results. Tabs train on threads, where a filter that comes and goes is not safe.
    warnings.simplefilter("ignore", TrainingWarning)

    async def listen() -> None:
        routes: list[Any] = [("/", _Page), ("/ws", _Socket), ("/open", _Door, {"ticket": ticket, "address": address})]
        application = Application(routes, user_table=user_table, token=token, hosts=hosts, log_function=lambda _: None)
        HTTPServer(application).add_socket(listener)
        ready(address)
        if browser:
            door = f"http://{hosts[0]}/open?ticket={ticket.text}"
            threading.Thread(target=webbrowser.open, args=[door], daemon=True).start()
        await asyncio.Event().wait()

    with listener, suppress(KeyboardInterrupt):
        asyncio.run(listen())


def _listen_on(port: int) -> socket.socket:
    try:
        (listener,) = bind_sockets(port, ADDRESS)
    except OSError as error:
        trouble = "is in use" if error.errno == errno.EADDRINUSE else f"cannot be opened ({error.strerror})"
        advice = f"Choose another, or leave out {option('port')} to take any free one."
        raise SettingError(f"Port {port} {trouble}. {advice}") from None
    return listener


class _Handler(RequestHandler):
    def write_error(self, status_code: int, **kwargs: Any) -> None:
        self.finish("Open the whole address that <code>rosenblatt explore</code> printed, with its token.")


class _Door(_Handler):
    """Sends the browser that holds the ticket on to the address with the token."""

    def initialize(self, ticket: Ticket, address: str) -> None:
        self._ticket = ticket
        self._address = address

    def get(self) -> None:
        connection: Any = self.request.connection
        _, their_port = connection.stream.socket.getpeername()
        _, our_port = connection.stream.socket.getsockname()
        if not self._ticket.redeem(self.get_query_argument("ticket", ""), their_port, our_port):
            raise HTTPError(403)
        self.redirect(self._address)


class _Guarded(_Handler):
    def prepare(self) -> None:
        """The token keeps other users out. It is never put in a cookie, which every port of this host would get."""
        hosts = self.settings["hosts"]
        headers = self.request.headers
        if not (
            secrets.compare_digest(self.get_query_argument("token", "").encode(), self.settings["token"].encode())
            and headers.get("Host") in hosts
            and headers.get("Origin") in [None, *(f"http://{host}" for host in hosts)]
        ):
            raise HTTPError(403)


class _Page(_Guarded):
    def get(self) -> None:
        nonce = secrets.token_urlsafe(16)
        policy = f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'unsafe-inline'; img-src data:"
        self.set_header("Content-Security-Policy", f"{policy}; connect-src ws://{self.request.host}")
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("Cache-Control", "no-store")
        self.write(template("page.html").live(STYLE, SCRIPT, nonce))


class _Socket(_Guarded, WebSocketHandler):
    """One tab. Its work is done on a thread, so that a heavy run holds up no other tab."""

    async def open(self, *args: str, **kwargs: str) -> None:
        self.set_nodelay(True)
        self._session = await asyncio.to_thread(Session, self.settings["user_table"])

    async def on_message(self, message: str | bytes) -> None:
        answer = await asyncio.to_thread(self._session.answer, json.loads(message))
        with suppress(WebSocketClosedError):  # The tab may have gone in the meantime.
            await self.write_message(answer)
