"""What is timed: Leeway and its peers, behind one interface."""

import contextlib
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator
from contextlib import AbstractContextManager
from typing import TypeAlias

import pyarrow as pa

from benchmarks.queries import Literals, Query

Ask: TypeAlias = Callable[[Query, Literals], pa.Table]


class Engine(ABC):
    """Only asking is timed, up to the whole answer in Arrow. Starting and connecting are not."""

    name: str

    def started(self) -> AbstractContextManager[None]:
        """With nothing cached or saved."""
        return contextlib.nullcontext()

    @abstractmethod
    def connected(self) -> AbstractContextManager[Ask]: ...

    @contextlib.contextmanager
    def fresh(self) -> Iterator[Ask]:
        with self.started(), self.connected() as ask:
            yield ask
