"""Answer only the browser that was given the address."""

import secrets

from flask import Flask, Response, abort, request

HOST = "127.0.0.1"


def protect(app: Flask, token: str, nonce: str) -> None:
    """The token is in each address and in no cookie, since a cookie would go to every local port."""
    policy = (
        f"default-src 'none'; script-src 'self' 'nonce-{nonce}'; style-src 'self'; connect-src 'self'; "
        "img-src data:; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    )

    @app.before_request
    def admit() -> None:
        # Another site's name can be pointed at this machine, but its requests still carry that name.
        host = request.headers.get("Host", "")
        name, _, port = host.partition(":")
        if name not in (HOST, "localhost") or not (port or "80").isdecimal():
            abort(403, f"The workbench answers only as {HOST} or localhost.")
        if request.headers.get("Origin", f"http://{host}") != f"http://{host}":
            abort(403, "The workbench answers only its own page.")
        if not secrets.compare_digest(request.args.get("token", "").encode(), token.encode()):
            abort(
                403, "Open the whole address that `seedtopic serve` printed. Its token is new at each start."
            )

    @app.after_request
    def restrict(response: Response) -> Response:
        response.headers["Content-Security-Policy"] = policy
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        response.headers["Cache-Control"] = "no-store"
        return response
