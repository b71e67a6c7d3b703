"""Ctrl-C ends a command at once, with exit code 130 and no traceback.

Every stage survives being killed, so nothing is unwound. A `KeyboardInterrupt` would be swallowed
by some libraries, and turned into errors of their own by others.
"""

import os
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from types import FrameType

EXIT_CODE = 130
MESSAGE = "Interrupted. Run the same command again to finish."
_last_acts: list[Callable[[], object]] = []


@contextmanager
def exit_on_interrupt() -> Iterator[None]:
    """Unless this process was told to ignore Ctrl-C, or its program handles that itself."""
    terminal = os.dup(2)  # some steps send standard error to the log

    def end(_: int, __: FrameType | None) -> None:
        try:
            signal.signal(signal.SIGINT, signal.SIG_IGN)
            for act in _last_acts:
                act()
            os.write(terminal, f"{MESSAGE}\n".encode())
        finally:
            os._exit(EXIT_CODE)

    with handler_kept():
        if _is_main_thread() and signal.getsignal(signal.SIGINT) is signal.default_int_handler:
            signal.signal(signal.SIGINT, end)
        try:
            yield
        finally:
            os.close(terminal)


@contextmanager
def on_interrupt(act: Callable[[], object]) -> Iterator[None]:
    """Call `act` before the process ends, if Ctrl-C comes during the block."""
    _last_acts.append(act)
    try:
        yield
    finally:
        _last_acts.remove(act)


@contextmanager
def handler_kept() -> Iterator[None]:
    """Undo whatever the block does to the handling of Ctrl-C."""
    handler = signal.getsignal(signal.SIGINT)
    try:
        yield
    finally:
        if _is_main_thread():
            signal.signal(signal.SIGINT, handler)


def _is_main_thread() -> bool:
    return threading.current_thread() is threading.main_thread()
