"""The command line: parse, call the library, print."""

import atexit
import gc
import importlib
import io
import logging
import os
import re
import signal
import sys
import warnings
from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager
from types import ModuleType

from seedtopic.cli.parser import make_parser
from seedtopic.errors import SeedTopicError, SeedTopicWarning, printable

# torch, threads and the loader of libraries each have their own words for it, and no MemoryError.
_OUT_OF_MEMORY = re.compile(
    "(can't|cannot) allocate memory|out of memory|not enough memory|bad_alloc|failed to map segment"
    "|can't start new thread|failed to launch worker thread",
    re.IGNORECASE,
)


def main(argv: Sequence[str] | None = None) -> int:
    try:
        with _lossless_output(), _messages_to_stderr(), _termination_as_interrupt():
            arguments = make_parser().parse_args(argv)
            with _imports_hidden_from_the_collector(arguments) as commands:
                commands.run(arguments)
    except SeedTopicError as error:
        return _fail(str(error))
    except KeyboardInterrupt:
        print("seedtopic: interrupted", file=sys.stderr)
        return 130
    except BrokenPipeError:
        return 141  # the reader has gone, as `head` does
    except Exception as error:
        if _is_out_of_memory(error):
            return _fail("out of memory. Use fewer documents, words or topics.")
        if isinstance(error, OSError) and error.strerror:
            return _fail(f"cannot use {error.filename or 'the output'}: {error.strerror}.")
        raise
    return 0


def _is_out_of_memory(error: BaseException) -> bool:
    return isinstance(error, MemoryError) or bool(_OUT_OF_MEMORY.search(str(error)))


def _fail(message: str) -> int:
    print(f"seedtopic: error: {printable(message)}", file=sys.stderr)
    return 1


@contextmanager
def _lossless_output() -> Iterator[None]:
    """A file or a pipe gets UTF-8, whatever the locale. A terminal shows what it lacks as a code."""
    if sys.stdout is None:
        raise SeedTopicError("standard output is closed.")
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(encoding=None if sys.stdout.isatty() else "utf-8", errors="backslashreplace")
    try:
        yield
    finally:
        try:
            sys.stdout.flush()
        except OSError:
            # Otherwise Python would try again at exit, and complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
            raise


@contextmanager
def _imports_hidden_from_the_collector(arguments: Namespace) -> Iterator[ModuleType]:
    """Import the commands only now, so that --help and usage errors do not wait for torch.

    Its million objects would otherwise be walked again and again: while it loads, while a file is read, and
    for half a second at exit.
    """
    gc.disable()
    try:
        from seedtopic.core.collector import rare_collections
        from seedtopic.registry import load_plugin

        module = "checking" if arguments.command == "check" else "commands"
        commands = importlib.import_module(f"{__name__}.{module}")
        for plugin in arguments.plugin:
            load_plugin(plugin)
        gc.freeze()
        atexit.register(gc.freeze)
        gc.enable()
        with rare_collections():
            yield commands
    finally:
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
