"""How the browser that we start is let in.

Its command line cannot hold the token, since other users can read that. Nor can it name a private file, since a browser
in a sandbox, such as a Snap, cannot read one. So it holds a ticket, which is good once, and only for this user.
"""

import os
import secrets
from pathlib import Path

_SOCKET_TABLES = Path("/proc/net")  # Linux has them. Elsewhere, other users do not get to see the ticket.


class Ticket:
    """A secret to be exchanged for the token."""

    def __init__(self) -> None:
        self.text = secrets.token_urlsafe(24)
        self._spent = False

    def redeem(self, text: str, their_port: int, our_port: int) -> bool:
        """Whether to let in the connection between these ports, which has shown this text."""
        if self._spent or not secrets.compare_digest(text.encode(), self.text.encode()):
            return False
        # Root can read everything anyway, and relays the browser's connection under WSL.
        if any(owner not in (0, os.getuid()) for owner in _owners(their_port, our_port)):
            return False
        self._spent = True
        return True


def _owners(from_port: int, to_port: int) -> list[int]:
    """The ids of the users who have a socket from one port to the other."""
    owners = []
    for table in _SOCKET_TABLES.glob("tcp*"):
        for line in table.read_text("ascii").splitlines()[1:]:
            _, local, remote, _, _, _, _, owner, *_ = line.split()
            if local.endswith(f":{from_port:04X}") and remote.endswith(f":{to_port:04X}"):
                owners.append(int(owner))
    return owners
