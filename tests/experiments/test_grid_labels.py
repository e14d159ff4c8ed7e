import json

from seedtopic import run_grid
from support import SEEDS, planted, read_csv, write_rows


def test_a_grid_takes_lists_and_shares_and_varies_passages(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    texts, labels = planted()
    rows = [
        {
            "text": f"{texts[at]} {texts[at + 1]}",
            "list": labels[at : at + 2],
            "shares": dict.fromkeys(labels[at : at + 2], 0.5),
        }
        for at in range(0, len(texts), 2)
    ]
    write_rows(tmp_path / "docs.jsonl", rows)
    (tmp_path / "seeds.json").write_text(json.dumps(SEEDS))
    (tmp_path / "grid.toml").write_text(
        'documents = "docs.jsonl"\nseeds = "seeds.json"\nconfig = "seed-em"\nunseeded = 0\n'
        'metrics = ["F1", "ShareDistance"]\n'
        '[axes]\nlabel_column = ["list", "shares"]\npassages = [9, "off"]\n'
    )
    run_grid("grid.toml", "out", workers=1)
    by_list, _, by_shares, whole = read_csv(tmp_path / "out/results.csv")
    assert float(by_list["f1_macro"]) > 0.95
    assert float(by_shares["share_distance"]) < 0.1 < float(whole["share_distance"])
