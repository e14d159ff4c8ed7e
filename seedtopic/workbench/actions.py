"""The edits that the page can ask for. Each answers with the view to go to, if that is another."""

from flask import Blueprint, request

from seedtopic.workbench.context import asked_row, bench, route, whole
from seedtopic.workbench.tables import labels_table, rows_of
from seedtopic.workbench.work import Work

actions = Blueprint("actions", __name__, url_prefix="/do")
_REVIEWED_AT_ONCE, _LARGEST_SAMPLE = 20, 5000


@actions.post("/add-topic")
def add_topic() -> str:
    name, seeds = request.form["name"].strip(), request.form["seeds"]
    bench().edit(f"add the topic {name}", lambda work: work.with_topic(name, seeds))
    return route("topic", name=name)


@actions.post("/rename-topic")
def rename_topic() -> str:
    topic, name = request.form["topic"], request.form["name"].strip()
    bench().edit(f"rename {topic} to {name}", lambda work: work.renamed(topic, name))
    return route("topic", name=name)


@actions.post("/remove-topic")
def remove_topic() -> str:
    topic = request.form["topic"]
    bench().edit(f"remove the topic {topic}", lambda work: work.without_topic(topic), whole("revision"))
    return route("topics")


@actions.post("/add-seeds")
def add_seeds() -> str:
    topic, seeds = request.form["topic"], request.form["seeds"]
    bench().edit(f"add {seeds} to {topic}", lambda work: work.with_seeds(topic, seeds))
    return ""


@actions.post("/remove-seed")
def remove_seed() -> str:
    topic, seed = request.form["topic"], request.form["seed"]
    bench().edit(f"remove {seed} from {topic}", lambda work: work.without_seed(topic, seed))
    return ""


@actions.post("/label")
def label() -> str:
    row, typed, seen = _labelling()
    if typed and bench().search.has_repeated_ids:
        # It raises if a labels file could not name this document.
        rows_of(labels_table(Work(labels={row: ()}), bench().dataset), bench().dataset)
    description = f"label a document {typed}" if typed else "take away a label"
    bench().edit(description, lambda work: work.with_label(row, typed, seen))
    return ""


@actions.post("/answer")
def answer() -> str:
    row, typed, seen = _labelling()
    bench().edit(f"answer {typed} in the audit", lambda work: work.with_answer(row, typed, seen))
    return ""


@actions.post("/next-queue")
def next_queue() -> str:
    result = bench().settled()
    bench().set_queue(rows_of(result.model.review(result.assignments, _REVIEWED_AT_ONCE), bench().dataset))
    return route("review", at=0)


@actions.post("/draw-sample")
def draw_sample() -> str:
    count, revision, result = whole("count", 2, _LARGEST_SAMPLE), whole("revision"), bench().settled()
    # Another random state, so that a second sample is not the first one again.
    random_state = sum(bench().state.work.sample) % 2**32
    table = result.model.audit_sample(result.assignments, count, random_state=random_state)
    draws = dict(zip(rows_of(table, bench().dataset), table["draw"].to_pylist(), strict=True))
    bench().edit("draw a sample", lambda work: work.with_sample(draws), revision)
    return route("audit", at=0)


@actions.post("/undo")
def undo() -> str:
    bench().undo(whole("revision"))
    return ""


def _labelling() -> tuple[int, str, str]:
    return asked_row(), request.form["label"].strip(), request.form["seen"]
