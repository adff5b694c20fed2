"""A PostgreSQL server with pgvector that a test or a benchmark starts, and a cable to pull."""

import os
import select
import shutil
import signal
import socket
import subprocess
import tempfile
import threading
import time
from contextlib import suppress
from itertools import count
from pathlib import Path

PASSWORD = "correct-horse-7Qz"


def find_postgres():
    """The folder of a server's programs, if one with pgvector is installed."""
    debian = sorted(Path("/usr/lib/postgresql").glob("*/bin"), reverse=True)
    for folder in (*map(Path, os.get_exec_path()), *debian):
        if (folder / "initdb").exists() and (folder / "pg_config").exists():
            shared = subprocess.check_output([folder / "pg_config", "--sharedir"], text=True)
            if Path(shared.strip(), "extension/vector.control").exists():
                return folder
    return None


class Postgres:
    """It listens on the loopback alone, and asks for passwords."""

    def __init__(self, programs, **settings):
        self._programs, self._names, self._roles = programs, count(), set()
        self._settings = settings | {"listen_addresses": "127.0.0.1", "unix_socket_directories": ""}
        self.folder = Path(tempfile.mkdtemp(prefix="riffle-postgres-"))
        self._as = {"cwd": self.folder, "env": {"LC_ALL": "C"}}
        if os.geteuid() == 0:  # the server refuses to run as root
            shutil.chown(self.folder, "nobody")
            self._as["user"] = "nobody"
        (self.folder / "password").write_text(PASSWORD)
        (self.folder / "password").chmod(0o644)
        options = ["-E", "UTF8", "-A", "scram-sha-256", "--pwfile=password", "--no-sync"]
        command = [programs / "initdb", "-D", "data", "-U", "admin", *options]
        subprocess.run(command, check=True, stdout=subprocess.DEVNULL, **self._as)
        with socket.create_server(("127.0.0.1", 0)) as spare:
            self.port = spare.getsockname()[1]
        self.start()

    def start(self):
        import psycopg

        settings = [f"--{name}={value}" for name, value in self._settings.items()]
        command = [self._programs / "postgres", "-D", "data", f"--port={self.port}", *settings]
        self.process, deadline = None, time.monotonic() + 120
        while time.monotonic() < deadline:
            # It gives up while the children of a killed server are still on their way out.
            if self.process is None or self.process.poll() is not None:
                with open(self.folder / "log", "ab") as log:
                    self.process = subprocess.Popen(command, stderr=log, **self._as)
            with suppress(psycopg.OperationalError):
                return self.connect("admin", "postgres").close()
            time.sleep(0.05)
        raise RuntimeError((self.folder / "log").read_text()[-2000:])

    def kill(self):
        """As a crash would: no checkpoint is made, and open transactions are lost."""
        self.process.send_signal(signal.SIGQUIT)
        self.process.wait()

    def remove(self):
        self.kill()
        shutil.rmtree(self.folder)

    def connect(self, role, database):
        import psycopg

        return psycopg.connect(self.url(role, database), password=PASSWORD, autocommit=True)

    def url(self, role, database, port=None):
        return f"postgresql://{role}@127.0.0.1:{port or self.port}/{database}"

    def new_database(self, *roles, has_pgvector=True):
        """An empty one, which the role `owner` owns."""
        name = f"team_{next(self._names)}"
        with self.connect("admin", "postgres") as admin:
            for role in {"owner", *roles} - self._roles:
                admin.execute(f"CREATE ROLE {role} LOGIN PASSWORD '{PASSWORD}'")
                self._roles.add(role)
            admin.execute(f"CREATE DATABASE {name} OWNER owner")
        if has_pgvector:
            with self.connect("admin", name) as admin:
                admin.execute("CREATE EXTENSION vector")
        return name


def write_passwords(folder):
    path = Path(folder, ".pgpass")
    path.write_text(f"127.0.0.1:*:*:*:{PASSWORD}\n")
    path.chmod(0o600)
    return str(path)


class Cable:
    """Carries one machine's connections to the server, for as long as it is told to.

    `state` is `up`; `cut`; `silent`, where bytes vanish; or `lose the answer` and
    `lose the commit`, which cut it just after and just before the next push is committed.
    """

    def __init__(self, server_port):
        self.state, self._server_port = "up", server_port
        self._listener = socket.create_server(("127.0.0.1", 0))
        self.port = self._listener.getsockname()[1]
        threading.Thread(target=self._accept, daemon=True).start()

    def close(self):
        self.state = "cut"
        with suppress(OSError):
            self._listener.shutdown(socket.SHUT_RDWR)
        self._listener.close()

    def _accept(self):
        with suppress(OSError):
            while True:
                client, _ = self._listener.accept()
                threading.Thread(target=self._carry, args=[client], daemon=True).start()

    def _carry(self, client):
        with client, suppress(OSError), socket.socket() as server:
            server.connect(("127.0.0.1", self._server_port))
            for end in (client, server):
                end.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            is_pushing = False
            while True:
                source = select.select([client, server], [], [])[0][0]
                if not (data := source.recv(1 << 20)) or self.state == "cut":
                    return
                if source is client and b"BEGIN" in data:
                    is_pushing = False
                is_pushing |= b"INSERT INTO riffle.records" in data
                loses = "lose the commit" if source is client else "lose the answer"
                if is_pushing and b"COMMIT" in data and self.state == loses:
                    self.state = "cut"
                    return
                if self.state != "silent":
                    (server if source is client else client).sendall(data)
