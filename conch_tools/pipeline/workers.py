"""Forked workers, which share what their parent has loaded.

The standard pools do not serve: they cannot give a task to the worker that had the one before, and one death hangs
them or fails every task.
"""

import multiprocessing
import signal
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from typing import Any, Generic, NamedTuple, TypeVar, cast

from conch_tools.errors import InputError, describe
from conch_tools.schema import PAUSE

Task = TypeVar("Task")
Result = TypeVar("Result")

RESULTS_HELD = 4  # for each worker, while an earlier task is still running


class Lost(NamedTuple):
    """Stands for the result of a task whose worker died."""

    cause: str


class Workers(Generic[Task, Result]):
    """A pool of processes. Each runs `serve`, which yields one result a task. An InputError there stops the run."""

    def __init__(self, count: int, serve: Callable[[Iterator[Task]], Iterator[Result]]) -> None:
        self._count, self._serve = count, serve
        self._processes: dict[Connection, BaseProcess] = {}
        self._busy: dict[Connection, list[Any]] = {}
        self._answers: deque[list[Any]] = deque()  # one for each task, in order; empty until it has come

    def __enter__(self) -> "Workers[Task, Result]":
        return self

    def __exit__(self, *_: object) -> None:
        for connection, process in self._processes.items():
            process.terminate()
            connection.close()
        for process in self._processes.values():
            process.join()

    def results(
        self, tasks: Iterable[Task], continues: Callable[[Task], bool] = lambda _: False
    ) -> Iterator[Result | Lost]:
        """A result for each task, in order. A task that `continues` goes to the worker of the one before.

        PAUSE waits for all the results so far, and is passed on.
        """
        worker = None
        for task in tasks:
            if task is PAUSE:
                yield from self._ready(leave=0)
                yield cast("Result", PAUSE)
                continue
            if not continues(task):
                worker = None
            while worker in self._busy or len(self._busy) == self._count:
                self._collect()
            if worker not in self._processes:
                worker = next((idle for idle in self._processes if idle not in self._busy), None) or self._fork()
            assert worker
            self._send(task, worker)
            yield from self._ready(leave=RESULTS_HELD * self._count)
        yield from self._ready(leave=0)

    def _ready(self, leave: int) -> Iterator[Result | Lost]:
        while self._answers and (self._answers[0] or len(self._answers) > leave):
            while not self._answers[0]:
                self._collect()
            (answer,) = self._answers.popleft()
            if isinstance(answer, InputError):
                raise answer
            yield answer

    def _send(self, task: Task, worker: Connection) -> None:
        self._busy[worker] = []
        self._answers.append(self._busy[worker])
        # Commands die silently of SIGPIPE, but a dead worker must be reported, which `_collect` does.
        handler = signal.signal(signal.SIGPIPE, signal.SIG_IGN)
        with suppress(ConnectionError):
            worker.send(task)
        signal.signal(signal.SIGPIPE, handler)

    def _collect(self) -> None:
        for worker in wait(list(self._busy)):
            assert isinstance(worker, Connection)
            try:
                answer = worker.recv()
            except (EOFError, OSError):
                answer = Lost("")
            if isinstance(answer, Lost | InputError):
                process = self._processes.pop(worker)
                worker.close()
                process.join()
                if answer == Lost(""):
                    status = process.exitcode or 0
                    number = -status if status < 0 else status - 128
                    hint = ", as when memory runs out" if number in (signal.SIGKILL, signal.SIGABRT) else ""
                    answer = Lost(f"a worker died of signal {number}{hint}")
            self._busy.pop(worker).append(answer)

    def _fork(self) -> Connection:
        ours, theirs = multiprocessing.Pipe()
        process = multiprocessing.get_context("fork").Process(target=self._work, args=(theirs, ours))
        process.start()
        theirs.close()
        self._processes[ours] = process
        return ours

    def _work(self, parent: Connection, other_end: Connection) -> None:
        signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends its workers
        for inherited in (other_end, *self._processes):
            inherited.close()  # or the workers would not see their parent die

        def tasks() -> Iterator[Task]:
            with suppress(EOFError, OSError):
                while True:
                    yield parent.recv()

        try:
            for result in self._serve(tasks()):
                parent.send(result)
        except Exception as error:
            with suppress(OSError):
                parent.send(error if isinstance(error, InputError) else Lost(describe(error)))
