"""Kafka and search servers on loopback, for trying Kraul and for its tests. Not for production.

`python deploy/servers.py start|stop|download [SERVER ...]`. Needs only the standard library.
"""

import argparse
import base64
import fcntl
import json
import operator
import os
import random
import shutil
import signal
import socket
import subprocess
import sys
import time
import uuid
from collections.abc import Callable, Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager, suppress
from http import HTTPStatus
from http.client import HTTPConnection
from pathlib import Path
from typing import Any, ClassVar

KAFKA_VERSION = "4.1.2"
OPENSEARCH_VERSION = "2.19.1"
ELASTICSEARCH_VERSIONS = {8: "8.19.3", 9: "9.1.3"}

# The search servers refuse to run as root. So root runs them as nobody, who cannot enter root's home.
AS_ROOT = os.geteuid() == 0
NOBODY = 65534
CACHE = Path(
    os.environ.get("KRAUL_SERVERS")
    or ("/var/cache/kraul-servers" if AS_ROOT else Path.home() / ".cache/kraul-servers")
).resolve()
STANDING = CACHE / "running"
"""Where `make servers` keeps its servers' data."""

START_SECONDS = 180
QUICK_START = ["-XX:+UseSerialGC", "-XX:TieredStopAtLevel=1", "-XX:-UsePerfData", "-XX:MetaspaceSize=256m"]
PORTS = range(20_000, 32_000)
"""Below those that the system hands to clients, one of whom could take a server's port while it restarts."""
ADVICE = {
    "java": "Java 17 or later (Debian: apt install default-jre-headless)",
    "mvn": "Maven (Debian: apt install maven)",
    "micromamba": "micromamba (see the installation guide of the Mamba project)",
}
KAFKA_POM = f"""<project>
  <modelVersion>4.0.0</modelVersion>
  <groupId>kraul</groupId><artifactId>broker</artifactId><version>1</version>
  <dependencies>
    <dependency>
      <groupId>org.apache.kafka</groupId><artifactId>kafka_2.13</artifactId><version>{KAFKA_VERSION}</version>
    </dependency>
    <dependency>
      <groupId>org.slf4j</groupId><artifactId>slf4j-simple</artifactId><version>1.7.36</version>
    </dependency>
  </dependencies>
</project>"""


class ServerError(Exception):
    pass


class MissingToolError(ServerError):
    pass


def free_port() -> int:
    for port in random.SystemRandom().sample(PORTS, 100):
        with suppress(OSError), socket.create_server(("127.0.0.1", port)):
            return port
    raise ServerError("No port is free.")


@contextmanager
def _locked(path: Path) -> Iterator[None]:
    path.parent.mkdir(parents=True, exist_ok=True)
    with path.open("w") as lock:
        fcntl.flock(lock, fcntl.LOCK_EX)
        yield


def _require(*tools: str) -> None:
    if missing := [ADVICE[tool] for tool in tools if not shutil.which(tool)]:
        raise MissingToolError(f"Please install {' and '.join(missing)}.")


def _run(*command: object, cwd: Path | None = None) -> None:
    done = subprocess.run(
        [str(word) for word in command], cwd=cwd, capture_output=True, text=True, umask=0o022
    )
    if done.returncode:
        raise ServerError(f"{command[0]} failed:\n{(done.stdout + done.stderr)[-3000:]}")


def _maven(*arguments: str, cwd: Path) -> None:
    # Its local repository does not bear two at once.
    with _locked(CACHE / "maven.lock"):
        _run("mvn", "-q", "-B", *arguments, cwd=cwd)


@contextmanager
def _downloading(folder: Path) -> Iterator[bool]:
    """Yields whether the folder has yet to be filled. An interrupted download starts afresh."""
    done = folder / ".complete"
    with _locked(CACHE / f"{folder.name}.lock"):
        if not done.exists():
            shutil.rmtree(folder, ignore_errors=True)
        yield not done.exists()
        done.touch()


def _conda_package(name: str, *packages: str) -> Path:
    folder = CACHE / name
    with _downloading(folder) as needed:
        if needed:
            _require("micromamba")
            print(f"Downloading {name} ...", file=sys.stderr)
            options = ["-qy", "-p", folder, "--override-channels", "-c", "conda-forge"]
            with _locked(CACHE / "micromamba.lock"):
                _run("micromamba", "create", *options, *packages)
    return folder


def deploy_tools() -> Path:
    """The folder of the programs that check the other files in deploy/."""
    return _conda_package("deploy-tools", "docker-compose", "kustomize", "prometheus") / "bin"


def _opensearch_and_java() -> Path:
    # Java 21 is the one release that all three search servers run on.
    return _conda_package(
        f"opensearch-{OPENSEARCH_VERSION}", f"opensearch={OPENSEARCH_VERSION}", "openjdk=21"
    )


class Server:
    """Its data, log, ports and process id are in one folder, so another process can find and stop it."""

    variable: ClassVar[str]
    ready_line: ClassVar[str]

    def __init__(self, folder: Path, settings: Mapping[str, object] | None = None) -> None:
        self.folder = folder
        self.settings = dict(settings or {})
        self.log = folder / "server.log"
        self._process: subprocess.Popen[bytes] | None = None

    @property
    def address(self) -> str:
        raise NotImplementedError

    def _download(self) -> Path:
        raise NotImplementedError

    def _prepare(self) -> dict[str, Any]:
        """Downloads and configures. Returns the arguments for `Popen`."""
        raise NotImplementedError

    def port(self, name: str) -> int:
        """Free when first asked for, and the same after a restart."""
        file = self.folder / f"{name}.port"
        if not file.exists():
            self.folder.mkdir(parents=True, exist_ok=True)
            file.write_text(str(free_port()))
        return int(file.read_text())

    @property
    def pid(self) -> int | None:
        """Read from a file that the server holds locked, so a reused id is never taken for the server."""
        with suppress(FileNotFoundError), (self.folder / "pid").open() as file:
            try:
                fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
            except BlockingIOError:
                return int(file.read())
        return None

    def launch(self) -> None:
        with _locked(self.folder / "lock"):
            if self.pid:
                return
            arguments = self._prepare()
            with self.log.open("w") as log, (self.folder / "pid").open("w") as pid_file:
                fcntl.flock(pid_file, fcntl.LOCK_EX)
                self._process = subprocess.Popen(
                    cwd=self.folder,
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    pass_fds=[pid_file.fileno()],
                    start_new_session=True,
                    **arguments,
                )
                pid_file.write(str(self._process.pid))

    def start(self) -> None:
        """Returns once the server answers. Does nothing to one that runs."""
        self.launch()
        deadline = time.monotonic() + START_SECONDS
        while self.ready_line not in (said := self.log.read_text(errors="replace")) or not self._has_data():
            with _locked(self.folder / "lock"):
                died = not self.pid
            if died or time.monotonic() > deadline:
                self.kill()
                raise ServerError(f"{type(self).__name__} did not start. Its log ends:\n{said[-3000:]}")
            time.sleep(0.1)

    def _has_data(self) -> bool:
        """Whether what it stored before a restart can be read again."""
        return True

    def stop(self) -> None:
        self._end(signal.SIGTERM)
        self.kill()

    def kill(self) -> None:
        self._end(signal.SIGKILL)

    @contextmanager
    def frozen(self) -> Iterator[None]:
        """It accepts connections, and answers nothing."""
        pid = self.pid
        assert pid, "the server does not run"
        os.killpg(pid, signal.SIGSTOP)
        try:
            yield
        finally:
            os.killpg(pid, signal.SIGCONT)

    def _end(self, how: signal.Signals) -> None:
        if pid := self.pid:
            with suppress(ProcessLookupError):
                os.killpg(pid, how)
        deadline = time.monotonic() + 30
        while self.pid and time.monotonic() < deadline:
            time.sleep(0.05)
        if self._process and not self.pid:
            self._process.wait()


class Kafka(Server):
    variable = "KRAUL_KAFKA"
    ready_line = "Kafka Server started"
    format_options: tuple[str, ...] = ()

    @property
    def address(self) -> str:
        return f"127.0.0.1:{self.port('client')}"

    @property
    def controller(self) -> str:
        return f"127.0.0.1:{self.port('controller')}"

    def _prepare(self) -> dict[str, Any]:
        _require("java")
        java = ["java", "-Xmx512m", *QUICK_START, "-Dorg.slf4j.simpleLogger.showDateTime=true"]
        java += ["-cp", f"{self._download()}/*"]
        settings = {
            "node.id": 1,
            "process.roles": "broker,controller",
            "listeners": f"PLAINTEXT://{self.address},CONTROLLER://{self.controller}",
            "controller.listener.names": "CONTROLLER",
            "listener.security.protocol.map": "CONTROLLER:PLAINTEXT,PLAINTEXT:PLAINTEXT,SASL_SSL:SASL_SSL",
            "controller.quorum.voters": f"1@{self.controller}",
            "log.dirs": self.folder / "data",
            "auto.create.topics.enable": "false",
            "offsets.topic.replication.factor": 1,
            "offsets.topic.num.partitions": 1,
            "transaction.state.log.replication.factor": 1,
            "transaction.state.log.min.isr": 1,
            "transaction.state.log.num.partitions": 1,
            "group.initial.rebalance.delay.ms": 0,
            "group.min.session.timeout.ms": 1000,
            "log.cleaner.dedupe.buffer.size": 16 * 2**20,
            "log.segment.delete.delay.ms": 1000,
        } | self.settings
        file = self.folder / "server.properties"
        file.write_text("".join(f"{name}={value}\n" for name, value in settings.items()))
        if not (self.folder / "data/meta.properties").exists():
            cluster_id = base64.urlsafe_b64encode(uuid.uuid4().bytes).decode().rstrip("=")
            _run(
                *java,
                "kafka.tools.StorageTool",
                "format",
                f"--cluster-id={cluster_id}",
                "--config",
                file,
                *self.format_options,
            )
        return {"args": [*java, "kafka.Kafka", file]}

    def _download(self) -> Path:
        folder = CACHE / f"kafka-{KAFKA_VERSION}"
        with _downloading(folder) as needed:
            if needed:
                _require("mvn")
                print(f"Downloading {folder.name} ...", file=sys.stderr)
                folder.mkdir()
                (folder / "pom.xml").write_text(KAFKA_POM)
                _maven("dependency:copy-dependencies", "-DoutputDirectory=libs", cwd=folder)
        return folder / "libs"


class SearchServer(Server):
    """Files that its settings name, such as certificates, go into `config`."""

    variable = "KRAUL_ELASTICSEARCH"
    ready_line = "indices into cluster_state"
    product: ClassVar[str]
    prefix: ClassVar[str]
    defaults: ClassVar[dict[str, object]] = {}

    @property
    def address(self) -> str:
        scheme = "https" if self.settings.get("xpack.security.http.ssl.enabled") else "http"
        return f"{scheme}://127.0.0.1:{self.port('http')}"

    @property
    def config(self) -> Path:
        folder = self.folder / "config"
        folder.mkdir(parents=True, exist_ok=True)
        return folder

    def _has_data(self) -> bool:
        """The log says that it is ready while shards still recover. One that needs a login is not asked."""
        if self.settings.get("xpack.security.enabled"):
            return True
        with suppress(OSError), closing(HTTPConnection("127.0.0.1", self.port("http"), timeout=5)) as server:
            server.request("GET", "/_cluster/health?wait_for_status=yellow&timeout=1s")
            return server.getresponse().status == HTTPStatus.OK
        return False

    def _prepare(self) -> dict[str, Any]:
        home = self._download()
        settings = {
            "discovery.type": "single-node",
            "network.host": "127.0.0.1",
            "http.port": self.port("http"),
            "transport.port": self.port("transport"),
            "path.data": str(self.folder / "data"),
            "path.logs": str(self.folder / "logs"),
            "cluster.routing.allocation.disk.threshold_enabled": False,
        }
        (self.config / f"{self.product}.yml").write_text(json.dumps(settings | self.defaults | self.settings))
        options = ["-Xms512m", "-Xmx512m", *QUICK_START, f"-Djava.io.tmpdir={self.folder / 'tmp'}"]
        (self.config / "jvm.options").write_text("\n".join([*options, "-Djava.security.manager=allow"]))
        shutil.copy(home / "config/log4j2.properties", self.config)
        for name in ("tmp", "logs"):
            (self.folder / name).mkdir(exist_ok=True)
        environment = {
            "PATH": os.environ["PATH"],
            f"{self.prefix}_JAVA_HOME": str(_opensearch_and_java() / "lib/jvm"),
            f"{self.prefix}_PATH_CONF": str(self.config),
            f"{self.prefix}_TMPDIR": str(self.folder / "tmp"),
        }
        arguments = {"args": ["bash", home / "bin" / self.product], "env": environment}
        if not AS_ROOT:
            return arguments
        (self.folder / "data").mkdir(exist_ok=True)
        _run("chown", "-R", f"{NOBODY}:{NOBODY}", "config", "data", "logs", "tmp", cwd=self.folder)
        return arguments | {"user": NOBODY, "group": NOBODY, "extra_groups": []}


class OpenSearch(SearchServer):
    product = "opensearch"
    prefix = "OPENSEARCH"

    def _download(self) -> Path:
        home = _opensearch_and_java() / "libexec/opensearch"
        (home / "plugins").mkdir(exist_ok=True)
        return home


class Elasticsearch(SearchServer):
    """Elastic's build for integration tests: the real server, but without language analyzers or scripts."""

    product = "elasticsearch"
    prefix = "ES"
    defaults: ClassVar[dict[str, object]] = {"xpack.security.enabled": False}
    version = ELASTICSEARCH_VERSIONS[8]

    def _download(self) -> Path:
        name = f"elasticsearch-{self.version}"
        folder = CACHE / name
        with _downloading(folder) as needed:
            if needed:
                _require("java", "mvn")
                print(f"Downloading {name} ...", file=sys.stderr)
                folder.mkdir()
                artifact = f"org.elasticsearch.distribution.integ-test-zip:elasticsearch:{self.version}:zip"
                _maven("dependency:copy", f"-Dartifact={artifact}", "-DoutputDirectory=.", cwd=folder)
                shutil.unpack_archive(folder / f"{name}.zip", folder)
                (folder / f"{name}.zip").unlink()
                _run("chmod", "-R", "a+rX", folder)
                _run("chmod", "-R", "a+x", folder / name / "bin")
        return folder / name


class Elasticsearch9(Elasticsearch):
    version = ELASTICSEARCH_VERSIONS[9]


SERVERS: dict[str, type[Server]] = {
    "kafka": Kafka,
    "opensearch": OpenSearch,
    "elasticsearch": Elasticsearch,
    "elasticsearch9": Elasticsearch9,
}


def at_once(jobs: Iterable[Callable[[], object]]) -> None:
    with ThreadPoolExecutor(len(SERVERS) + 1) as threads:
        list(threads.map(operator.call, jobs))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=["start", "stop", "download"])
    parser.add_argument("names", nargs="*", metavar="SERVER", help=", ".join(SERVERS))
    arguments = parser.parse_args()
    if unknown := set(arguments.names) - SERVERS.keys():
        parser.error(f"no server is named {min(unknown)}")
    names = arguments.names or (["kafka", "opensearch"] if arguments.action == "start" else SERVERS)
    servers = [SERVERS[name](STANDING / name) for name in names]
    try:
        if arguments.action == "start":
            at_once(server.start for server in servers)
            for server in servers:
                print(f"export {server.variable}={server.address}")
        elif arguments.action == "stop":
            at_once(server.stop for server in servers)
        else:
            # Without names, all that the tests need.
            at_once([*(server._download for server in servers), *([] if arguments.names else [deploy_tools])])
    except ServerError as error:
        sys.exit(str(error))


if __name__ == "__main__":
    main()
