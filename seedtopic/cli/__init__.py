"""The command line: parse, call the library, print."""

import gc
import logging
import os
import signal
import sys
import warnings
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from types import ModuleType

from seedtopic.cli.parser import make_parser
from seedtopic.errors import SeedTopicError, SeedTopicWarning, printable


def main(argv: Sequence[str] | None = None) -> int:
    arguments = make_parser().parse_args(argv)
    try:
        with _messages_to_stderr(), _termination_as_interrupt():
            with _imports_hidden_from_the_collector() as commands:
                commands.run(arguments)
            sys.stdout.flush()
    except SeedTopicError as error:
        print(f"seedtopic: error: {printable(str(error))}", file=sys.stderr)
        return 1
    except MemoryError:
        print("seedtopic: error: out of memory. Use fewer documents, words or topics.", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        print("seedtopic: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        # The reader has gone, as `head` does. This keeps Python quiet when it flushes at exit.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return 141
    return 0


@contextmanager
def _imports_hidden_from_the_collector() -> Iterator[ModuleType]:
    """Import the commands only now, so that --help and usage errors do not wait for torch.

    Its million objects would otherwise be walked again and again, while it loads and while a file is read.
    """
    thresholds = gc.get_threshold()
    gc.disable()
    try:
        from seedtopic.cli import commands

        gc.freeze()
        # Each full collection also walks the lists of all documents, which would make a large fit quadratic.
        gc.set_threshold(2000, 10, 1000)
        gc.enable()
        yield commands
    finally:
        gc.set_threshold(*thresholds)
        gc.unfreeze()
        gc.enable()


@contextmanager
def _messages_to_stderr() -> Iterator[None]:
    logger, handler = logging.getLogger("seedtopic"), logging.StreamHandler(sys.stderr)
    with warnings.catch_warnings(action="always", category=SeedTopicWarning), ExitStack() as restore:
        restore.callback(logger.setLevel, logger.level)
        restore.callback(logger.removeHandler, handler)
        logger.setLevel(logging.INFO)
        logger.addHandler(handler)
        warnings.showwarning = lambda message, *_, **__: logger.warning(
            "seedtopic: warning: %s", printable(str(message))
        )
        yield


@contextmanager
def _termination_as_interrupt() -> Iterator[None]:
    """Let `kill` unwind as Ctrl-C does, so that a half-finished write is rolled back."""
    previous = signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        yield
    finally:
        signal.signal(signal.SIGTERM, previous)
