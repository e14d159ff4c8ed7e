"""The views of the page. Each is the whole body, rendered from one state."""

from typing import Any

from flask import Blueprint, current_app, request

from seedtopic.workbench.bench import State
from seedtopic.workbench.context import asked, asked_row, bench, render
from seedtopic.workbench.listing import listing

views = Blueprint("views", __name__, url_prefix="/view")


@views.get("/topics")
def topics() -> str:
    return _view("topics", bench().state)


@views.get("/topic")
def topic() -> str:
    """By name, or by its position in the result, as the views that the report shares link to it."""
    state, name = bench().state, request.args.get("name")
    if state.result and (position := request.args.get("position", type=int)) is not None:
        name = dict(enumerate(state.result.model.topic_names_)).get(position)
    fitted = state.result and state.result.topic(name)
    is_free = bool(fitted and fitted.proposal is not None)
    if name not in state.work.topics and not is_free:
        return _view("topics", state)
    found = fitted and listing(state, bench().search, {"topic": fitted.name, "order": "surest"}, 1)
    labels = sum(name in names for names in state.work.labels.values())
    about_it = f"Topic {name!r}"
    notices = (
        [notice for notice in state.result.notices if notice.startswith(about_it)] if state.result else []
    )
    return _view(
        "topic", state, name=name, topic=fitted, is_free=is_free, found=found, labels=labels, notices=notices
    )


@views.get("/documents")
def documents() -> str:
    state, page = bench().state, request.args.get("page", 1, type=int)
    return _view("documents", state, found=state.result and listing(state, bench().search, asked(), page))


@views.get("/document")
def document() -> str:
    state, row = bench().state, asked_row()
    return _view("document", state, row=row, quote=state.result and state.result.quote(row, whole=True))


@views.get("/review")
def review() -> str:
    state = bench().state
    place = _place_among({row: state.work.labels.get(row) for row in state.queue})
    quote = None
    if state.result and place["row"] is not None:
        quote = state.result.quote(place["row"], whole=True)
    return _view("review", state, place=place, quote=quote)


@views.get("/audit")
def audit() -> str:
    state = bench().state
    place = _place_among({row: drawn.answer for row, drawn in state.work.sample.items()})
    text = None if place["row"] is None else bench().dataset.source.text(place["row"])
    return _view("audit", state, place=place, text=text)


@views.get("/shares")
def shares() -> str:
    return _view("shares", bench().state, columns=current_app.config["COLUMNS"])


@views.get("/download")
def download() -> str:
    return _view("download", bench().state, folder=bench().folder.path)


def _place_among(labels: dict[int, Any]) -> dict[str, Any]:
    """Where the user is in a run of documents: where the page asks, or at the first without a label."""
    rows, open_places = list(labels), [at for at, label in enumerate(labels.values()) if label is None]
    at = request.args.get("at", min(open_places, default=len(rows)), type=int)
    at = min(max(at, 0), len(rows))
    row = rows[at] if at < len(rows) else None
    label = None if row is None else labels[row]
    return {"at": at, "row": row, "label": label, "total": len(rows), "done": len(rows) - len(open_places)}


def _view(view: str, state: State, **values: Any) -> str:
    return render(
        f"{view}-view.html",
        view=view,
        state=state,
        work=state.work,
        result=state.result,
        corpus=current_app.config["TITLE"],
        documents=len(bench().dataset),
        **values,
    )
