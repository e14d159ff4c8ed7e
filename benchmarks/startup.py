"""Small commands, which are mostly start-up, beside a process that only imports torch."""

import json
import tempfile
from pathlib import Path
from statistics import median

import pyarrow as pa
from cases import load_cases, print_header, print_row
from scale import macro_f1, run

from seedtopic import write_table

FITTED, NEW, ROUNDS = 2000, 200, 5
IMPORT = 'python -c "import torch"'
COMMANDS = {
    "fit": ("fit fitted.csv --seeds seeds.json --out model --overwrite", FITTED, "model/documents.csv"),
    "predict": ("predict model new.csv --out sorted.csv --overwrite", NEW, "sorted.csv"),
    "check": ("check new.csv --seeds seeds.json", NEW, None),
}


def small_commands(data: Path) -> None:
    print_header("command", "documents", "seconds", "times torch's import", "macro F1")
    [case] = load_cases(data, ["dbpedia"])
    case = case.sampled(FITTED, NEW)
    labels = {FITTED: case.train.labels, NEW: case.test.labels}
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "seeds.json").write_text(json.dumps(case.seeds))
        write_table(pa.table({"text": case.train.texts}), folder / "fitted.csv")
        write_table(pa.table({"text": case.test.texts}), folder / "new.csv")
        work = {IMPORT: ["-c", "import torch"]}
        work |= {name: ["-m", "seedtopic", *command.split()] for name, (command, *_) in COMMANDS.items()}
        rounds = [{name: run(folder, *line)[0] for name, line in work.items()} for _ in range(ROUNDS)]
        seconds = {name: median(times[name] for times in rounds) for name in work}
        print_row([f"`{IMPORT}`", "", seconds[IMPORT], "", ""])
        for name, (_, size, results) in COMMANDS.items():
            f1 = macro_f1(labels[size], folder / results) if results else ""
            print_row(
                [f"`{name}`", f"{size:,}", seconds[name], f"{seconds[name] / seconds[IMPORT]:.2f}x", f1]
            )
