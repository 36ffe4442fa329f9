"""The explorer's server, with no browser."""

import asyncio
import json
import os
import socket
import threading

import pytest
from tornado.websocket import websocket_connect

from rosenblatt.explorer import server, ticket
from rosenblatt.explorer.session import Session


def test_a_heavy_run_holds_up_no_other_tab(monkeypatch):
    other_was_answered = threading.Event()
    heard = []

    class Slow(Session):
        def answer(self, message):
            if message.get("heavy"):
                heard.append(other_was_answered.wait(20))
            return super().answer(message)

    async def two_tabs(address):
        address = address.replace("http", "ws", 1).replace("/?", "/ws?")
        heavy, light = await websocket_connect(address), await websocket_connect(address)
        await heavy.write_message(json.dumps({"heavy": True}))
        await light.write_message("{}")
        await light.read_message()
        other_was_answered.set()
        await heavy.read_message()
        heavy.close()
        light.close()

    def interrupt():
        raise KeyboardInterrupt

    def ready(address):
        visit = asyncio.ensure_future(two_tabs(address))
        visit.add_done_callback(lambda _: interrupt())

    monkeypatch.setattr(server, "Session", Slow)
    server.serve(None, 0, ready, browser=False)
    assert heard == [True]


def test_a_busy_port_gets_advice(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        message = " ".join(cli("explore", "--port", str(port), "--no-browser", status=2).err.split())
    assert f"Port {port} is in use. Choose another, or leave out --port" in message


@pytest.mark.skipif(not ticket._SOCKET_TABLES.exists(), reason="needs Linux")
def test_the_owner_of_a_connection_is_found():
    with socket.create_server(("127.0.0.1", 0)) as ours, socket.create_connection(ours.getsockname()) as theirs:
        assert ticket._owners(theirs.getsockname()[1], ours.getsockname()[1]) == [os.getuid()]


def test_a_ticket_is_good_once_and_only_for_its_own_user(monkeypatch):
    monkeypatch.setattr(ticket, "_owners", lambda their_port, _: [os.getuid() + (their_port == 2)])
    one = ticket.Ticket()
    assert not one.redeem("é", 1, 80)
    assert not one.redeem(one.text, 2, 80)
    assert one.redeem(one.text, 1, 80)
    assert not one.redeem(one.text, 1, 80)
