"""The files that the page hands over. Each is made for the saved seeds and labels, never for older ones."""

import shutil
import tempfile
from pathlib import Path

from flask import Blueprint, Response, abort, send_file

from seedtopic.core.files.tables import write_csv, write_table
from seedtopic.evaluation.results import topic_table
from seedtopic.workbench.context import asked_shares, bench
from seedtopic.workbench.folder import WORK_FILES

downloads = Blueprint("downloads", __name__, url_prefix="/download")


@downloads.get("/<name>")
def download(name: str) -> Response:
    # The copy has no name, and goes when the response is closed.
    copy = tempfile.TemporaryFile()  # noqa: SIM115
    try:
        with tempfile.TemporaryDirectory() as scratch, _made(name, Path(scratch)).open("rb") as file:
            shutil.copyfileobj(file, copy)
    except BaseException:
        copy.close()
        raise
    copy.seek(0)
    return send_file(copy, as_attachment=True, download_name=name)


def _made(name: str, scratch: Path) -> Path:
    if name in WORK_FILES:
        return bench().folder.path / name
    result, file = bench().settled(), scratch / name
    match name:
        case "documents.csv":
            write_csv(result.assignments.tables(), file)
        case "with-your-columns.xlsx" | "with-your-columns.csv":
            write_table(result.assignments.table(keep="all"), file)
        case "topics.csv":
            write_csv([topic_table(result.assignments.fit)], file)
        case "shares.csv":
            write_csv([asked_shares(result).table()], file)
        case "report.html":
            result.model.save_results(scratch, result.assignments)
        case "results.zip":
            result.model.save_results(scratch / "results", result.assignments)
            shutil.make_archive(str(scratch / "results"), "zip", scratch / "results")
        case _:
            abort(404)
    return file
