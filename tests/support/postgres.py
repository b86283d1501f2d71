"""A real PostgreSQL server of the tests' own, on loopback."""

import os
import secrets
import shutil
import subprocess
import tempfile
from pathlib import Path

import psycopg
import pytest

from tests.support.needs import free_port, missing


class Postgres:
    def __init__(self):
        initdb = shutil.which("initdb") or max(
            Path("/usr/lib/postgresql").glob("*/bin/initdb"), default=None
        )
        if not initdb:
            missing("PostgreSQL is not installed")
        self._programs = Path(initdb).resolve().parent
        self._user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        self._folder = tempfile.mkdtemp(prefix="hoofwatch-postgres-")
        if self._user:
            shutil.chown(self._folder, self._user)
        self.port = free_port()

    def __enter__(self):
        self._run("initdb", "--no-sync", "--auth=trust", "--username=test", "--encoding=UTF8")
        self.start()
        return self

    def __exit__(self, *_):
        self._run("pg_ctl", "stop", "--mode=immediate", check=False)
        shutil.rmtree(self._folder)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off"
        self._run("pg_ctl", "start", "--wait", "--log=log", "--options", options)

    def stop(self):
        """Stops it as a crash would."""
        self._run("pg_ctl", "stop", "--mode=immediate")

    def new_database(self):
        name = f"farm_{secrets.token_hex(6)}"
        self._execute(f"CREATE DATABASE {name}")
        return self._url(name)

    def drop_database(self, url):
        self._execute(f"DROP DATABASE {url.rpartition('/')[2]} WITH (FORCE)")

    def _url(self, name):
        return f"postgresql://test@127.0.0.1:{self.port}/{name}"

    def _execute(self, statement):
        with psycopg.connect(self._url("postgres"), autocommit=True) as connection:
            connection.execute(statement)

    def _run(self, program, *arguments, check=True):
        command = [self._programs / program, "--pgdata", self._folder, *arguments]
        subprocess.run(
            command, user=self._user, cwd=self._folder, check=check, stdout=subprocess.DEVNULL
        )


@pytest.fixture(scope="session")
def postgres():
    with Postgres() as server:
        yield server
