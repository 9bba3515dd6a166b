"""A real Dask scheduler and worker processes on loopback, each in an empty folder of its own."""

import itertools
import json
import subprocess
import sys
from contextlib import ExitStack, suppress

from distributed import Client

from support.tasks import wait_until


class Cluster(ExitStack):
    def __init__(self, folder):
        super().__init__()
        self._folder = folder
        self.workers, self._numbers = [], itertools.count()
        self.scheduler = self._start("scheduler", "dask_scheduler", "--port", "0", "--scheduler-file", "address.json")

    @property
    def address(self):
        return wait_until(self._read_address)

    def add_worker(self):
        options = "--no-nanny", "--nthreads", "1", "--local-directory", "."
        self.workers.append(self._start(f"worker-{next(self._numbers)}", "dask_worker", self.address, *options))

    def resize(self, count):
        """Start or end workers, and wait until the scheduler has just so many."""
        while len(self.workers) < count:
            self.add_worker()
        while len(self.workers) > count:
            self.workers.pop().kill()
        with Client(self.address, set_as_default=False) as client:
            wait_until(lambda: len(client.nthreads()) == count)

    def _read_address(self):
        with suppress(FileNotFoundError, json.JSONDecodeError):
            return json.loads((self._folder / "scheduler" / "address.json").read_text())["address"]

    def _start(self, name, program, *options):
        (self._folder / name).mkdir()
        loopback = "--host", "127.0.0.1", "--no-dashboard", "--dashboard-address", "127.0.0.1:0"
        log = self.enter_context((self._folder / f"{name}.log").open("w"))
        command = [sys.executable, "-m", f"distributed.cli.{program}", *options, *loopback]
        process = self.enter_context(subprocess.Popen(command, cwd=self._folder / name, stdout=log, stderr=log))
        self.callback(process.kill)
        return process
