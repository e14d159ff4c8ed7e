"""Put the page's handlers together."""

import secrets
from pathlib import Path

from flask import Flask, Response, url_for
from werkzeug.exceptions import HTTPException

from seedtopic.core.kept import without_texts
from seedtopic.core.names import name_key
from seedtopic.errors import SeedTopicError
from seedtopic.workbench.actions import actions
from seedtopic.workbench.bench import Bench
from seedtopic.workbench.context import render, whole
from seedtopic.workbench.downloads import downloads
from seedtopic.workbench.guard import protect
from seedtopic.workbench.panels import panels
from seedtopic.workbench.views import views

_LONGEST_WAIT_SECONDS = 20


def make_app(bench: Bench, token: str, title: str) -> Flask:
    app, nonce = Flask(__name__, static_folder=None), secrets.token_urlsafe()
    columns = [name for name in without_texts(bench.dataset) if name_key(name) != "id"]
    app.config.update(BENCH=bench, TITLE=title, COLUMNS=columns, MAX_CONTENT_LENGTH=2**20)
    protect(app, token, nonce)
    for blueprint in (views, panels, actions, downloads):
        app.register_blueprint(blueprint)
    scripts = {file.stem: file for file in (Path(__file__).parent / "scripts").glob("*.js")}

    @app.get("/")
    def page() -> str:
        # Through an import map, each script is fetched with the token.
        imports = {name: url_for("script", name=name, token=token) for name in scripts}
        return render("page.html", title=title, token=token, nonce=nonce, imports=imports)

    @app.get(f"/scripts/<any({', '.join(scripts)}):name>.js")
    def script(name: str) -> Response:
        return Response(scripts[name].read_bytes(), mimetype="text/javascript")

    @app.get("/style.css")
    def style() -> Response:
        return Response(render("workbench.css"), mimetype="text/css")

    @app.get("/news")
    def news() -> str:
        """The state's version, as soon as it is not the one that the page has."""
        return str(bench.wait_for_news(whole("version"), _LONGEST_WAIT_SECONDS))

    @app.errorhandler(SeedTopicError)
    def explain(error: SeedTopicError) -> Response:
        return Response(str(error).encode(errors="replace"), 400, mimetype="text/plain")

    @app.errorhandler(HTTPException)
    def refuse(error: HTTPException) -> Response:
        is_ours = error.code == 500
        message = "Something went wrong, and the terminal says what. Your work is saved."
        return Response(message if is_ours else error.description, error.code, mimetype="text/plain")

    return app
