"""The explorer in a browser, for the one user who started it."""

import asyncio
import json
import secrets
import tempfile
import threading
import webbrowser
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

from tornado.httpserver import HTTPServer
from tornado.netutil import bind_sockets
from tornado.web import Application, HTTPError, RequestHandler
from tornado.websocket import WebSocketHandler

from rosenblatt.explorer.data import LessonTable
from rosenblatt.explorer.markup import SCRIPT, STYLE, template
from rosenblatt.explorer.session import Session

ADDRESS = "127.0.0.1"


def serve(user_table: LessonTable | None, port: int, ready: Callable[[str], object], *, browser: bool) -> None:
    """Serve until Ctrl-C. `ready` is given the address. A port of 0 means any that is free."""
    (listener,) = bind_sockets(port, ADDRESS)
    port = listener.getsockname()[1]
    token = secrets.token_urlsafe(24)
    hosts = [f"{ADDRESS}:{port}", f"localhost:{port}"]
    address = f"http://{hosts[0]}/?token={token}"
    Session(user_table).answer({})  # Anything that must be compiled, or that fails, does so before the first visitor.

    async def listen(folder: Path) -> None:
        routes = [("/", _Page), ("/ws", _Socket)]
        application = Application(routes, user_table=user_table, token=token, hosts=hosts, log_function=lambda _: None)
        HTTPServer(application).add_socket(listener)
        ready(address)
        if browser:
            # Other users can read a browser's command line, so it gets a private file that redirects to the address.
            redirect = folder / "explorer.html"
            redirect.write_text(template("page.html").redirect(address), encoding="utf-8")
            threading.Thread(target=webbrowser.open, args=[redirect.as_uri()], daemon=True).start()
        await asyncio.Event().wait()

    with listener, tempfile.TemporaryDirectory(prefix="rosenblatt-") as folder, suppress(KeyboardInterrupt):
        asyncio.run(listen(Path(folder)))


class _Guarded(RequestHandler):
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

    def write_error(self, status_code: int, **kwargs: Any) -> None:
        self.finish("Open the whole address that <code>rosenblatt explore</code> printed, with its token.")


class _Page(_Guarded):
    def get(self) -> None:
        nonce = secrets.token_urlsafe(16)
        policy = f"default-src 'none'; script-src 'nonce-{nonce}'; style-src 'unsafe-inline'; img-src data:"
        self.set_header("Content-Security-Policy", f"{policy}; connect-src ws://{self.request.host}")
        self.set_header("Referrer-Policy", "no-referrer")
        self.set_header("Cache-Control", "no-store")
        self.write(template("page.html").document(STYLE, SCRIPT, nonce))


class _Socket(_Guarded, WebSocketHandler):
    def open(self, *args: str, **kwargs: str) -> None:
        self.set_nodelay(True)
        self._session = Session(self.settings["user_table"])

    def on_message(self, message: str | bytes) -> None:
        self.write_message(self._session.answer(json.loads(message)))
