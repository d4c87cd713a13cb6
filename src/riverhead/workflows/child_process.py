"""Run a child process that shares this process's terminal and receives each stop signal exactly once."""

import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from types import FrameType

_STOP_SIGNALS = [signal.Signals[name] for name in ("SIGINT", "SIGTERM", "SIGHUP") if hasattr(signal, name)]
_WITNESS_SECONDS = 0.25
# dbt writes its partial results after one SIGINT, and loses them if a second comes soon after.
_REPEAT_AFTER_SECONDS = 5


class ChildProcess:
    """Runs dbt in this process's group, so that a signal to the group reaches dbt as it would without Riverhead.

    A signal that was sent to this process alone must be forwarded, but a signal does not say which kind it is. So an
    idle witness process also runs in the group: if the witness died, dbt has received the signal too.
    """

    def __init__(self, *, is_silent: bool = False) -> None:
        self._output = subprocess.DEVNULL if is_silent else None
        self.stopped_by: str | None = None
        self._process: subprocess.Popen[bytes] | None = None
        self._witness: subprocess.Popen[bytes] | None = None
        self._first_signal_at = 0.0

    @contextmanager
    def handling_signals(self) -> Iterator[None]:
        """Forward stop signals to the child inside the `with` block, instead of letting them end this process."""
        previous = {}
        if threading.current_thread() is threading.main_thread():
            for number in _STOP_SIGNALS:
                if number.name != "SIGHUP" or signal.getsignal(number) != signal.SIG_IGN:  # leave nohup in force
                    previous[number] = signal.signal(number, self._on_signal)
        try:
            yield
        finally:
            for number, handler in previous.items():
                signal.signal(number, handler)

    def start(self, argv: Sequence[str], environ: Mapping[str, str], folder: Path) -> None:
        output = self._output
        self._process = subprocess.Popen(argv, env=environ, cwd=folder, close_fds=False, stdout=output, stderr=output)
        if self.stopped_by:
            self._process.send_signal(signal.SIGINT)
        with suppress(OSError):
            self._witness = subprocess.Popen(
                [sys.executable, "-I", "-S", "-c", "input()"],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
            )

    def wait(self) -> int:
        assert self._process
        exit_code = self._process.wait()
        witness, self._witness = self._witness, None
        if witness:
            witness.kill()
            witness.communicate()
        if exit_code < 0 and not self.stopped_by:
            self.stopped_by = next((s.name for s in signal.Signals if s == -exit_code), f"signal {-exit_code}")
        return exit_code

    def _on_signal(self, number: int, _: FrameType | None) -> None:
        if self._process and self._process.returncode is not None:
            return  # dbt is done, and recording it takes a moment
        first = self.stopped_by is None
        if first:
            self.stopped_by, self._first_signal_at = signal.Signals(number).name, time.monotonic()
        elif time.monotonic() - self._first_signal_at < _REPEAT_AFTER_SECONDS:
            return
        if self._process and not self._signal_reached_group():
            # SIGTERM would end dbt with no results, and leave its query running in the warehouse.
            self._process.send_signal(signal.SIGINT if first else number)

    def _signal_reached_group(self) -> bool:
        if self._witness is None:
            return False
        try:
            self._witness.wait(_WITNESS_SECONDS)
        except subprocess.TimeoutExpired:
            return False
        return True
