"""The parts of a view that may take a while, and so are fetched after it."""

from flask import Blueprint, request

from seedtopic.workbench.charts import share_charts
from seedtopic.workbench.context import asked_shares, bench, latest_result, render
from seedtopic.workbench.notices import collected_warnings
from seedtopic.workbench.preview import preview
from seedtopic.workbench.tables import sample_table

panels = Blueprint("panels", __name__, url_prefix="/panel")


@panels.get("/matches")
def matches() -> str:
    topic, typed = request.args.get("topic", ""), request.args["seeds"]
    found = preview(bench().template, bench().dataset, bench().state.work, topic, typed)
    return render("matches-panel.html", preview=found)


@panels.get("/suggested-seeds")
def suggested_seeds() -> str:
    topic = request.args["topic"]
    own = bench().state.work.seeds.get(topic, ())
    words = [word for word in latest_result().suggested_seeds.get(topic, ()) if word not in own]
    return render("seeds-panel.html", topic=topic, words=words)


@panels.get("/suggested-topics")
def suggested_topics() -> str:
    return render("topics-panel.html", suggested=latest_result().suggested_topics)


@panels.get("/accuracy")
def accuracy() -> str:
    result = latest_result()
    with collected_warnings() as notices:
        audit = result.model.audit(result.assignments, sample_table(bench().state.work, bench().dataset))
    return render("accuracy-panel.html", audit=audit, notices=notices)


@panels.get("/shares")
def shares() -> str:
    with collected_warnings() as notices:
        found = asked_shares(latest_result())
    return render("shares-panel.html", shares=found, charts=share_charts(found), notices=notices)
