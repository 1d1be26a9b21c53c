"""The process that learns, and the thread of the server that keeps it alive."""

import logging
import multiprocessing
import os
import signal
import threading
import time
from concurrent.futures import Future, ThreadPoolExecutor, wait
from contextlib import suppress
from multiprocessing.process import BaseProcess
from multiprocessing.synchronize import Semaphore
from typing import Protocol

from threadpoolctl import threadpool_limits

from driftnose_service.core import logs
from driftnose_service.core.config import Config
from driftnose_service.core.heap import tune_heap
from driftnose_service.core.lifecycle import Due, due_devices
from driftnose_service.core.served import ModelCache
from driftnose_service.core.service import Service
from driftnose_service.storage.database import OUTAGES, outage_cause

POLL_SECONDS = 0.25
RESTART_SECONDS = 1.0
NICENESS = 10
PATIENCE_SECONDS = 0.5  # then other projects' refreshes run beside a slow one
LANES = 3
CACHED_BYTES = 2**25  # of models; loading one again is a small part of a refresh
BATCH = 32  # devices whose glances share a transaction

logger = logging.getLogger(__name__)


class Background(Protocol):
    """Work that goes on beside the requests, for as long as the server runs."""

    def start(self) -> None: ...
    def wake(self) -> None: ...
    def stop(self) -> None: ...


class Lanes:
    """Runs one project's refreshes at a time, and starts another's beside one that is slow."""

    def __init__(self, service: Service) -> None:
        self._service, self._threads = service, ThreadPoolExecutor(LANES)
        self._running: dict[str, Future[None]] = {}

    def advance(self) -> bool:
        """Start on the next project. False if none is due, or no lane is free."""
        for project in [name for name, work in self._running.items() if work.done()]:
            self._running.pop(project).result()
        if len(self._running) == LANES or not (
            found := due_devices(self._service, BATCH, self._running, projects=1)
        ):
            return False
        work = self._running[found[0].project] = self._threads.submit(
            refresh_due, self._service, found
        )
        if not wait([work], PATIENCE_SECONDS).done:
            work.add_done_callback(lambda _: self._service.wake_worker())
        return True


def refresh_due(service: Service, devices: list[Due]) -> None:
    """They belong to one project."""
    # Imported here so that the process that answers requests never loads scikit-learn.
    from driftnose_service.jobs.refresh.run import refresh_devices

    refresh_devices(service, devices[0].project, [due.device for due in devices])


def become_worker(service: Service) -> None:
    """Make this process give way to those that answer requests."""
    import driftnose.learner  # noqa: F401  (loads the libraries whose threads are limited below)

    service.models = ModelCache(CACHED_BYTES)
    threadpool_limits(1)  # which is also faster at these sizes
    if hasattr(os, "nice"):
        os.nice(NICENESS)
    tune_heap()


def _work(config: Config, alarm: Semaphore) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the server, which then ends this
    logs.configure()
    become_worker(service := Service(config, wake_worker=alarm.release))
    lanes, server = Lanes(service), multiprocessing.parent_process()
    while server and server.is_alive():
        while alarm.acquire(block=False):
            pass
        try:
            if not lanes.advance():
                alarm.acquire(timeout=POLL_SECONDS)
        except OUTAGES as error:
            logger.error("storage is unavailable: %s", outage_cause(error))
            time.sleep(RESTART_SECONDS)
    os._exit(0)  # without waiting for a refresh, which is run again


class LocalWorker:
    """Runs refreshes in a child process, and starts another if that one dies."""

    def __init__(self, config: Config) -> None:
        self._config = config
        self._context = multiprocessing.get_context("spawn")
        # Unlike an Event, a semaphore has no inner lock that a killed process could keep.
        self._alarm = self._context.Semaphore(0)
        self._stopping = threading.Event()
        self._keeper = threading.Thread(target=self._keep_alive, name="worker-keeper", daemon=True)

    def start(self) -> None:
        self._keeper.start()

    def wake(self) -> None:
        with suppress(ValueError):  # the count is at its maximum
            self._alarm.release()

    def stop(self) -> None:
        self._stopping.set()
        self._keeper.join()

    def _spawn(self) -> BaseProcess:
        process = self._context.Process(target=_work, args=(self._config, self._alarm), daemon=True)
        process.start()
        return process

    def _keep_alive(self) -> None:
        process = self._spawn()
        while not self._stopping.wait(RESTART_SECONDS):
            if not process.is_alive():
                logger.error("the worker ended with code %s; starting another", process.exitcode)
                process = self._spawn()
        process.terminate()  # a refresh that is cut short is run again
        process.join()
