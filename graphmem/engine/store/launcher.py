"""Start and stop a real Neo4j Community server on loopback, with its data kept in one folder."""

import json
import os
import re
import secrets
import socket
import subprocess
import time
from contextlib import suppress
from dataclasses import asdict, dataclass
from pathlib import Path

import psutil
from filelock import FileLock

from graphmem.core.errors import Conflict, InvalidInput, StoreUnavailable
from graphmem.engine.store.distribution import DEFAULT_VERSION, Release

FORMAT = 1
USER = "neo4j"
START_SECONDS = 300
STOP_SECONDS = 120
POLL_SECONDS = 0.1
REPAIR_SETTINGS = {"internal.dbms.tx_log.fail_on_corrupted_log_files": "false"}


@dataclass(frozen=True)
class Launch:
    """One start of a server. `token` is on its command line, which tells it from a later owner of `pid`."""

    pid: int
    token: str
    version: str
    bolt_port: int
    browser_port: int | None

    @property
    def uri(self) -> str:
        return f"bolt://127.0.0.1:{self.bolt_port}"

    @property
    def browser_url(self) -> str | None:
        return f"http://127.0.0.1:{self.browser_port}/browser/" if self.browser_port else None

    def process(self) -> psutil.Process | None:
        with suppress(psutil.Error):
            process = psutil.Process(self.pid)
            if _marker(self.token) in process.cmdline():
                return process
        return None


def default_home() -> Path:
    return Path(os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share") / "graphmem" / "neo4j"


class LocalNeo4j:
    """The server that keeps its data, password and log in `home`."""

    def __init__(self, home: Path) -> None:
        self.home = home.expanduser().resolve()
        self.password_file = self.home / "password"
        self._state = self.home / "server.json"
        self._log = self.home / "console.log"

    @property
    def auth(self) -> tuple[str, str]:
        return USER, self.password_file.read_text().strip()

    def up(
        self,
        *,
        bolt_port: int = 7687,
        browser_port: int | None = 7474,
        version: str | None = None,
        heap: str = "1g",
        page_cache: str = "512m",
        repair_log: bool = False,
    ) -> Launch:
        """Return once the server answers. One that runs already is left as it is.

        `version` defaults to the one that last ran here, because Neo4j can't open a newer one's data.
        `repair_log` lets Neo4j cut its transaction log at the first entry that it can't read.
        """
        for size in (heap, page_cache):
            if not re.fullmatch(r"[1-9][0-9]*[mMgG]", size):
                raise InvalidInput(f"{size!r} is no memory size. Write it as 512m or 2g.")
        with self._lock():
            last = self._last_launch()
            if last and last.process():
                return self._await_start(last)
            release = Release(version or (last.version if last else DEFAULT_VERSION))
            _require_free(bolt_port, browser_port)
            java = release.java_command()
            settings = release.settings(bolt_port, browser_port, page_cache)
            self._configure(settings | REPAIR_SETTINGS if repair_log else settings)
            self._set_password(java)
            token = secrets.token_hex(8)
            pid = self._spawn([*java, f"-Xmx{heap}", _marker(token), release.main_class])
            launch = Launch(pid, token, release.version, bolt_port, browser_port)
            self._record(launch)
            try:
                return self._await_start(launch)
            except BaseException:
                _stop(launch)
                self._record(last)
                raise

    def down(self) -> bool:
        """Stop the server that `up` started, and nothing else. False if it wasn't running."""
        launch = self._last_launch()
        return launch is not None and _stop(launch)

    def _lock(self) -> FileLock:
        try:
            self.home.mkdir(mode=0o700, parents=True, exist_ok=True)
        except OSError as error:
            raise InvalidInput(f"Can't keep Neo4j's data in {self.home}: {error.strerror}.") from error
        if (self.home / "conf" / "neo4j.conf").exists() and not self.password_file.exists():
            raise Conflict(f"{self.home} holds a Neo4j that graphmem didn't set up. Choose another folder.")
        return FileLock(self.home / "launcher.lock")

    def _last_launch(self) -> Launch | None:
        if not self._state.is_file():
            return None
        try:
            state = json.loads(self._state.read_text())
            if state.pop("format") > FORMAT:
                raise Conflict(f"A newer graphmem wrote {self._state}. Upgrade graphmem.")
            return Launch(**state)
        except (ValueError, TypeError, KeyError, AttributeError) as error:
            raise Conflict(f"{self._state} is damaged. Stop Neo4j by hand, then delete that file.") from error

    def _record(self, launch: Launch | None) -> None:
        if launch is None:
            self._state.unlink()
            return
        draft = self._state.with_suffix(".part")
        draft.write_text(json.dumps({"format": FORMAT, **asdict(launch)}))
        draft.replace(self._state)

    def _configure(self, settings: dict[str, object]) -> None:
        if not self.password_file.exists():
            self.password_file.touch(mode=0o600)
        (self.home / "web").mkdir(exist_ok=True)  # Browser isn't served without it.
        (self.home / "conf").mkdir(exist_ok=True)
        lines = (f"{key}={value}\n" for key, value in settings.items())
        (self.home / "conf" / "neo4j.conf").write_text("".join(lines))

    def _set_password(self, java: list[str]) -> None:
        if self.auth[1]:
            return
        # The tool reads the password from a file, because a command line is visible to every user.
        draft = self.password_file.with_suffix(".part")
        draft.touch(mode=0o600)
        draft.write_text(secrets.token_hex(12) + "\n")
        run = subprocess.run(
            [*java, "org.neo4j.cli.AdminTool", "dbms", "set-initial-password", f"@{draft}"],
            env=self._environment(),
            capture_output=True,
            text=True,
        )
        if run.returncode:
            raise StoreUnavailable(f"Neo4j's first password could not be set: {_cause(run.stderr)}")
        draft.replace(self.password_file)

    def _spawn(self, command: list[str]) -> int:
        options = [f"--home-dir={self.home}", f"--config-dir={self.home / 'conf'}", "--console-mode"]
        # Neo4j reports usage by default, and takes a missing neo4j.conf for no error.
        options += ["-c", "dbms.usage_report.enabled=false"]
        with self._log.open("wb") as log:
            server = subprocess.Popen(
                [*command, *options],
                cwd=self.home,
                env=self._environment(),
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
                start_new_session=True,
            )
        server.returncode = 0  # It is meant to outlive this object, so Popen has nothing to warn of.
        return server.pid

    def _environment(self) -> dict[str, str]:
        """Without the variables that point at another installation of Neo4j."""
        kept = {name: value for name, value in os.environ.items() if not name.startswith("NEO4J_")}
        return kept | {"NEO4J_HOME": str(self.home)}

    def _await_start(self, launch: Launch) -> Launch:
        deadline = time.monotonic() + START_SECONDS
        while "Started." not in (log := self._log.read_text(errors="replace")):
            time.sleep(POLL_SECONDS)
            if launch.process() is None:
                cause = _cause(self._log.read_text(errors="replace"))
                raise StoreUnavailable(f"Neo4j stopped while starting: {cause} See {self._log}.")
            if time.monotonic() > deadline:
                raise StoreUnavailable(
                    f"Neo4j didn't start in {START_SECONDS} s: {_cause(log)} See {self._log}."
                )
        self._require_database()
        return launch

    def _require_database(self) -> None:
        """Neo4j says "Started." even if its database didn't, which only its debug log tells."""
        path = self.home / "logs" / "debug.log"
        log = path.read_text(errors="replace") if path.exists() else ""
        this_start = log.rpartition("Starting 'DatabaseId{")[2]
        if "Failed to start DatabaseId" not in this_start:
            return
        if "Error reading transaction logs" in this_start:
            raise StoreUnavailable(
                f"Neo4j can't read its transaction log, which a full disk can tear. Copy {self.home}, then "
                "run `graphmem neo4j up --repair-log`, which drops the log from the damage onwards."
            )
        raise StoreUnavailable(f"Neo4j's database didn't start: {_cause(this_start)} See {path}.")


def _marker(token: str) -> str:
    return f"-Dgraphmem.launch={token}"


def _stop(launch: Launch) -> bool:
    process = launch.process()
    if process is None:
        return False
    with suppress(psutil.NoSuchProcess):
        process.terminate()
        deadline = time.monotonic() + STOP_SECONDS
        while launch.process():
            if time.monotonic() > deadline:
                process.kill()  # Safe for the data: the next start replays the transaction log.
            time.sleep(POLL_SECONDS)
        with suppress(psutil.TimeoutExpired):
            process.wait(1)  # Reaps it, where this process is its parent.
    return True


def _require_free(bolt_port: int, browser_port: int | None) -> None:
    if bolt_port == browser_port:
        raise InvalidInput(f"Bolt and Browser can't share port {bolt_port}.")
    for option, port in (("--bolt-port", bolt_port), ("--browser-port", browser_port)):
        try:
            socket.create_server(("127.0.0.1", port or 0)).close()
        except OSError as error:
            raise Conflict(
                f"Port {port} is taken or not allowed. Free it, or choose another with {option}."
            ) from error


def _cause(output: str) -> str:
    """The line of Java's output that is most likely to say what went wrong."""
    lines = [line.strip() for line in output.splitlines() if line.strip() and not line.startswith("\t")]
    causes = [line for line in lines if line.startswith("Caused by") or " ERROR " in line]
    return (causes or lines or ["it printed nothing."])[-1][:400]
