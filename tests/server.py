"""A real `driftnose serve` on a free loopback port."""

import os
import socket
import subprocess
import sys
import time
from contextlib import contextmanager, suppress

import httpx
import psutil

COMMAND = (sys.executable, "-m", "driftnose_service")


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]


def environment(**settings):
    inherited = {k: v for k, v in os.environ.items() if not k.startswith("DRIFTNOSE_")}
    return inherited | {f"DRIFTNOSE_{name.upper()}": str(value) for name, value in settings.items()}


def eventually(check, seconds=60):
    """Waits until `check` gives something true, and returns that."""
    deadline = time.monotonic() + seconds
    while not (result := check()):
        assert time.monotonic() < deadline, f"still false after {seconds} s"
        time.sleep(0.05)
    return result


@contextmanager
def running(*arguments, log=None, **settings):
    """A driftnose command in the background."""
    process = subprocess.Popen([*COMMAND, *arguments], env=environment(**settings), stderr=log)
    try:
        yield process
    finally:
        process.terminate()
        process.wait(30)


class Server:
    def __init__(self, folder, command=(*COMMAND, "serve"), log=None, **settings):
        self.port = settings.pop("port", None) or free_port()
        self.url = f"http://127.0.0.1:{self.port}"
        env = environment(port=self.port, **settings)
        self.process = subprocess.Popen(command, cwd=folder, env=env, stdout=log, stderr=log)
        headers = {"Authorization": f"Bearer {settings['token']}"} if "token" in settings else {}
        self.http = httpx.Client(base_url=self.url, headers=headers, timeout=120, trust_env=False)

    def __enter__(self):
        try:
            eventually(self._answers)
        except BaseException:
            self.__exit__()
            raise
        return self

    def __exit__(self, *_):
        self.http.close()
        self.process.terminate()
        self.process.wait(30)

    def _answers(self):
        assert self.process.poll() is None, "the server ended"
        with suppress(httpx.TransportError):
            return self.http.get("/healthz").is_success
        return False

    def worker(self):
        def spawned():
            for child in psutil.Process(self.process.pid).children():
                with suppress(psutil.Error):
                    if "spawn_main" in " ".join(child.cmdline()):
                        return child
            return None

        return eventually(spawned)
