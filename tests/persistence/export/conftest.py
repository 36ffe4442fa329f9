"""Three real databases. PostgreSQL's is a private server, which listens only on a socket in a folder of its own."""

import glob
import os
import shutil
import sqlite3
import subprocess
import tempfile
from contextlib import closing
from pathlib import Path

import pandas as pd
import pytest

_TYPES = {"f": "DOUBLE PRECISION", "i": "BIGINT", "b": "BOOLEAN"}


class Database:
    def __init__(self, connection, placeholder="?"):
        self._connection = connection
        self._placeholder = placeholder

    def load(self, frame, table="rows"):
        """Replace the table by the frame, with each row's number as `key` and NULL for an empty cell."""
        frame = frame.assign(key=range(len(frame)))
        columns = ", ".join(f"{_named(name)} {_TYPES.get(frame[name].dtype.kind, 'TEXT')}" for name in frame)
        cells = frame.astype(object).where(frame.notna(), None).to_numpy().ravel().tolist()
        row = f"({', '.join([self._placeholder] * frame.shape[1])})"
        self.run(f"DROP TABLE IF EXISTS {_named(table)}")
        self.run(f"CREATE TABLE {_named(table)} ({columns})")
        self.run(f"INSERT INTO {_named(table)} VALUES {', '.join([row] * len(frame))}", cells)

    def run(self, statement, *values):
        cursor = self._connection.cursor()
        cursor.execute(statement, *values)
        return cursor

    def read(self, query):
        cursor = self.run(query)
        return pd.DataFrame(list(cursor.fetchall()), columns=[column[0] for column in cursor.description])


def _named(name):
    return '"' + name.replace('"', '""') + '"'


@pytest.fixture(scope="session")
def postgres_socket():
    found = shutil.which("initdb") or max(glob.glob("/usr/lib/postgresql/*/bin/initdb"), default=None)  # noqa: PTH207
    if not found:
        pytest.skip("needs PostgreSQL")
    programs = Path(found).resolve().parent
    user = "nobody" if os.geteuid() == 0 else None  # The server refuses to run as root.
    with tempfile.TemporaryDirectory() as folder:
        if user:
            shutil.chown(folder, user)

        def run(program, *arguments):
            command = [programs / program, "--pgdata", f"{folder}/data", *arguments]
            subprocess.run(command, user=user, cwd=folder, check=True, stdout=subprocess.DEVNULL)

        run("initdb", "--username=tester", "--auth=trust", "--encoding=UTF8", "--no-locale", "--no-sync")
        options = f"-c listen_addresses='' -c unix_socket_directories={folder} -c port=5432 -c fsync=off"
        run("pg_ctl", "start", "--wait", "--log", f"{folder}/log", "--options", options)
        try:
            yield f"{folder}/.s.PGSQL.5432"
        finally:
            run("pg_ctl", "stop", "--wait", "--mode=immediate")


@pytest.fixture(params=["sqlite", "duckdb", "postgresql"])
def database(request):
    if request.param == "postgresql":
        socket = request.getfixturevalue("postgres_socket")
        connection = pytest.importorskip("pg8000.dbapi").connect("tester", unix_sock=socket, database="postgres")
    elif request.param == "duckdb":
        connection = pytest.importorskip("duckdb").connect(config={"threads": 1})
    else:
        connection = sqlite3.connect(":memory:")
    with closing(connection):
        yield Database(connection, "%s" if request.param == "postgresql" else "?")
