"""A Neo4j Community release as this machine can run it: its jars, a Java that suits them, its settings."""

import os
import re
import shutil
import subprocess
from dataclasses import dataclass
from pathlib import Path

from filelock import FileLock

from graphmem.core.errors import InvalidInput, StoreUnavailable

DEFAULT_VERSION = "5.26.30"
BROWSER_VERSION = "5.24.0"

POM = """<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>local</groupId><artifactId>neo4j-jars</artifactId><version>1</version><packaging>pom</packaging>
  <dependencies>
    <dependency><groupId>org.neo4j</groupId><artifactId>neo4j</artifactId><version>{0}</version></dependency>
    <dependency>
      <groupId>org.neo4j.client</groupId><artifactId>neo4j-browser</artifactId><version>{1}</version>
    </dependency>
  </dependencies>
</project>
"""

JVM_OPTIONS = (
    "-Dfile.encoding=UTF-8",
    "-Dio.netty.tryReflectionSetAccessible=true",
    *(
        f"--add-opens=java.base/{package}=ALL-UNNAMED"
        for package in ("java.nio", "java.io", "java.util.concurrent", "sun.nio.ch")
    ),
)

# Browser loads scripts from third parties whatever its telemetry settings say, unless a policy stops it.
BROWSER_POLICY = (
    "default-src 'self'; img-src 'self' data:; style-src 'self' 'unsafe-inline'; font-src 'self' data:; "
    "base-uri 'none'; object-src 'none'; frame-ancestors 'none'; connect-src 'self' ws://127.0.0.1:{bolt}"
)


@dataclass(frozen=True)
class Release:
    """One version of Neo4j: of the 5.x line, or of the calendar-versioned line that follows it."""

    version: str

    def __post_init__(self) -> None:
        if not re.fullmatch(r"(5|20\d\d)\.\d+\.\d+", self.version, re.ASCII):
            raise InvalidInput(f"{self.version!r} is no Neo4j version. Use one such as 5.26.30 or 2026.08.1.")

    @property
    def is_five(self) -> bool:
        return self.version.startswith("5.")

    @property
    def javas(self) -> tuple[int, ...]:
        """The Java versions that this release supports."""
        return (17, 21) if self.is_five else (21, 25)

    @property
    def main_class(self) -> str:
        return "org.neo4j.server." + ("CommunityEntryPoint" if self.is_five else "Neo4jCommunity")

    def java_command(self) -> list[str]:
        """Java with this release on its class path, which is downloaded on first use."""
        return [self._java(), *JVM_OPTIONS, "-cp", str(self._jars() / "*")]

    def settings(self, bolt: int, browser: int | None, page_cache: str) -> dict[str, object]:
        """The content of `neo4j.conf`: loopback only, small logs, and nothing reported to anybody."""
        settings: dict[str, object] = {
            "server.default_listen_address": "127.0.0.1",
            "server.bolt.listen_address": f"127.0.0.1:{bolt}",
            "server.bolt.advertised_address": f"127.0.0.1:{bolt}",
            # Drivers give up on a hung server after twice this, which by default is two minutes.
            "server.bolt.connection_keep_alive": "5s",
            "server.http.enabled": "true" if browser else "false",
            "server.http.listen_address": f"127.0.0.1:{browser or 7474}",
            "server.http.advertised_address": f"127.0.0.1:{browser or 7474}",
            "server.http_enabled_modules": "BROWSER",
            "server.memory.pagecache.size": page_cache,
            "db.tx_log.preallocate": "false",
            "db.tx_log.rotation.size": "64m",
            "db.tx_log.rotation.retention_policy": "keep_none",
            "dbms.usage_report.enabled": "false",
            "client.allow_telemetry": "false",
            "browser.remote_content_hostname_whitelist": "localhost,127.0.0.1",
            "dbms.security.allow_csv_import_from_file_urls": "false",
            "dbms.security.http_static_content_security_policy_header": BROWSER_POLICY.format(bolt=bolt),
        }
        if not self.is_five:  # 5.x refuses to start on these keys, which it doesn't know.
            settings |= {"dbms.fleet_manager.enabled": "false", "server.fleet_discovery.enabled": "false"}
        return settings

    def _java(self) -> str:
        found = set()
        for java in _installed_javas():
            if (major := _major_version(java)) in self.javas:
                return java
            found.add(major)
        older, newer = self.javas
        has = " and ".join(str(major) for major in sorted(found - {0})) or "none"
        raise self._unavailable(
            f"Neo4j {self.version} needs Java {older} or {newer}, and this machine has {has}. Install one "
            f"(`apt install openjdk-21-jre-headless`, `brew install openjdk@21`) or point JAVA_HOME at it"
        )

    def _jars(self) -> Path:
        cache = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache")
        jars = cache / f"neo4j-jars-{self.version}"
        if not jars.is_dir():
            cache.mkdir(parents=True, exist_ok=True)
            with FileLock(f"{jars}.lock"):
                if not jars.is_dir():
                    self._download(Path(f"{jars}.part")).rename(jars)
        return jars

    def _download(self, folder: Path) -> Path:
        maven = shutil.which("mvn")
        if maven is None:
            raise self._unavailable(
                "Maven is needed once, to download Neo4j. "
                "Install it (`apt install maven`, `brew install maven`)"
            )
        folder.mkdir(exist_ok=True)
        (folder / "pom.xml").write_text(POM.format(self.version, BROWSER_VERSION))
        goal = ["dependency:copy-dependencies", "-DincludeScope=runtime", "-DoutputDirectory=."]
        run = subprocess.run([maven, "-B", "-q", *goal], cwd=folder, capture_output=True, text=True)
        if run.returncode:
            cause = (run.stdout + run.stderr).strip().partition("\n")[0][:400]
            raise self._unavailable(
                f"Maven could not download Neo4j {self.version} ({cause}). Check the version and the network"
            )
        return folder

    def _unavailable(self, problem: str) -> StoreUnavailable:
        return StoreUnavailable(
            f"{problem}, or use Docker: docker run -d -p 127.0.0.1:7687:7687 -p 127.0.0.1:7474:7474 "
            f"-v graphmem-neo4j:/data -e NEO4J_AUTH=neo4j/PASSWORD_WITHOUT_A_SLASH "
            f"-e NEO4J_dbms_usage__report_enabled=false neo4j:{self.version}"
        )


def _installed_javas() -> list[str]:
    """The user's choice first, then the usual places on Linux and macOS."""
    homes = [Path(home)] if (home := os.environ.get("JAVA_HOME")) else []
    folders: list[Path | None] = [*(home / "bin" for home in homes), None]
    folders += sorted(Path("/usr/lib/jvm").glob("*/bin"))
    folders += sorted(Path("/Library/Java/JavaVirtualMachines").glob("*/Contents/Home/bin"))
    folders += sorted(Path("/opt/homebrew/opt").glob("openjdk*/bin"))
    return [java for folder in folders if (java := shutil.which("java", path=folder))]


def _major_version(java: str) -> int:
    """0 for a launcher with no runtime behind it, such as the one that macOS ships."""
    banner = subprocess.run([java, "-version"], capture_output=True, text=True).stderr
    match = re.search(r'version "(?:1\.)?(\d+)', banner)
    return int(match[1]) if match else 0
