"""Start the workbench."""

import secrets
import socket
import threading
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from werkzeug.serving import WSGIRequestHandler, make_server

from seedtopic.core.dataset import Dataset
from seedtopic.core.files.seed_files import as_seeds
from seedtopic.errors import SeedTopicError, require_whole
from seedtopic.estimator import SeededTopicModel
from seedtopic.workbench.app import make_app
from seedtopic.workbench.bench import Bench
from seedtopic.workbench.folder import Folder, require_other_seeds
from seedtopic.workbench.guard import HOST
from seedtopic.workbench.notices import routed_warnings
from seedtopic.workbench.results import with_seeds


def serve(documents: Any, seeds: Any = None, *, out: str | Path, **options: Any) -> None:
    """Print the workbench's address, and serve it until Ctrl-C. The options are those of `serving`."""
    with serving(documents, seeds, out=out, **options) as address, suppress(KeyboardInterrupt):
        print(address, flush=True)
        # Short waits, since an endless one cannot be interrupted on Windows.
        while not threading.Event().wait(1):
            pass


@contextmanager
def serving(
    documents: Any, seeds: Any = None, *, out: str | Path, port: int = 0, title: str = "", **parameters: Any
) -> Iterator[str]:
    """Run the workbench in the background, and give its address. Work that is in `out` is resumed.

    `documents` are anything that a fit takes, and `parameters` those of `SeededTopicModel`. The port 0 is any
    free one.
    """
    dataset = Dataset.of(documents)
    dataset = dataset.with_ids(dataset.ids or range(1, len(dataset) + 1))
    given = as_seeds(seeds, dataset.source).as_typed() or None
    if isinstance(seeds, str | Path):
        require_other_seeds(Path(seeds), Path(out))
    template = SeededTopicModel(track=False).set_params(**parameters)
    # A mistake in the options shows now, and not on the page.
    with_seeds(template, {"any": ["word"]}).counts(["word"])
    folder, token = Folder(Path(out), dataset), secrets.token_urlsafe(24)
    with _listening(port) as listener, routed_warnings(), folder.opened(given) as work:
        bench = Bench(dataset, template, folder, work)
        app = make_app(bench, token, title)
        server = make_server(HOST, 0, app, threaded=True, request_handler=_Unlogged, fd=listener.fileno())
        with bench.refitting():
            threading.Thread(target=server.serve_forever, args=[0.05], daemon=True).start()
            try:
                yield f"http://{HOST}:{listener.getsockname()[1]}/?token={token}"
            finally:
                server.shutdown()


def _listening(port: int) -> socket.socket:
    try:
        return socket.create_server((HOST, require_whole("port", port, 0, 65535)))
    except OSError:
        raise SeedTopicError(
            f"The port {port} is in use or barred. Choose another, or leave it out."
        ) from None


class _Unlogged(WSGIRequestHandler):
    def log(self, *_: Any) -> None:
        """Addresses hold the token, and what the user searches for."""
