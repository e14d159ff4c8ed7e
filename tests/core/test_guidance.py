"""Links, must-links and word vectors."""

import numpy as np
import pandas as pd
import pytest

from seedtopic import Dataset, SeededTopicModel, SeedTopicError, SeedTopicWarning
from seedtopic.core.guidance import Guidance, resolve_links
from seedtopic.core.must_links import MustLinks
from seedtopic.core.seeds import Seeds
from seedtopic.core.text.rules import TextRules
from seedtopic.core.text.vocabulary import Vocabulary
from support import SEEDS, planted, read_csv, write_rows

DATASET = Dataset(["ENTITY/A ENTITY/B cat dog"])
COUNTS = DATASET.counts(TextRules())


def must_links(settings, **inputs):
    guidance, vocabulary = Guidance.gather(Seeds({}), DATASET, **inputs), Vocabulary(COUNTS.words)
    pairs = settings.choose(guidance, vocabulary, guidance.vector_table(vocabulary))
    return [" ".join(COUNTS.words[word] for word in pair) for pair in pairs]


def test_links_lose_repeats_and_loops_and_unknown_ids_are_named(tmp_path):
    (path := tmp_path / "links.csv").write_text("Target;Source\n01;b\nb;01\nb;b\nb;1\nc; 01\n")
    with pytest.warns(SeedTopicWarning, match="1 of 5 links name 1 ids that no document has: '1'"):
        assert resolve_links(path, Dataset([""] * 3, ["01", "b", "c"])).tolist() == [[0, 1], [0, 2]]
    assert resolve_links(pd.DataFrame([[2, 0]]), Dataset([""] * 3)).tolist() == [[0, 2]]
    with pytest.raises(SeedTopicError, match="None is left"):
        resolve_links(path, Dataset([""] * 2, ["x", "y"]))
    with pytest.raises(SeedTopicError, match="several documents have: 'b'"):
        resolve_links(path, Dataset([""] * 2, ["b", "b"]))


def test_must_links_from_a_list(tmp_path):
    (path := tmp_path / "pairs.csv").write_text(
        "a,b,threshold\nENTITY/A,ENTITY/B,0.6\nCat,ENTITY/A,0.8\nENTITY/B,dog,0.7\ndog,emu,0.5\n"
    )
    with pytest.warns(SeedTopicWarning, match="1 of 4 must-links name 1 words .*'emu'"):
        assert len(must_links(MustLinks(), must_links=path)) == 3
    assert must_links(MustLinks(threshold=0.7), must_links=path) == ["ENTITY/A cat", "ENTITY/B dog"]
    assert must_links(MustLinks("entity-entity", 0.6), must_links=path) == ["ENTITY/A ENTITY/B"]
    assert must_links(MustLinks("entity-word", 0.6, most_pairs=1), must_links=path) == ["ENTITY/A cat"]
    assert len(must_links(MustLinks(threshold=0.7, entity_threshold=0.6), must_links=path)) == 3
    assert len(must_links(MustLinks(threshold=0.6, entity_threshold=0.9), must_links=path)) == 2
    with pytest.warns(SeedTopicWarning, match="No must-link passes"):
        assert must_links(MustLinks(threshold=0.9), must_links=path) == []


def test_must_links_from_word_vectors(tmp_path):
    (path := tmp_path / "vectors.txt").write_text("5 2\nENTITY/A 1 0\nCAT 0 1\ncat 4 3\nDog 0 2\nemu 1 1\n")
    assert must_links(MustLinks(), word_vectors=path) == ["ENTITY/A cat"]
    assert must_links(MustLinks(threshold=0.5), word_vectors=path) == ["ENTITY/A cat", "cat dog"]
    path.write_text("ENTITY/A 1 0\nENTITY/B 4 3\ncat 4 -3\n")
    assert must_links(MustLinks(entity_threshold=0.9), word_vectors=path) == ["ENTITY/A cat"]
    path.write_text("cat 1 2\ndog 1\n")
    with pytest.raises(SeedTopicError, match=r"vectors\.txt: line 2"):
        must_links(MustLinks(), word_vectors=path)


def test_an_input_that_the_config_ignores_or_lacks_is_named():
    texts, _ = planted()
    with pytest.warns(SeedTopicWarning, match="does not use --links"):
        SeededTopicModel(SEEDS).fit(texts, links=[(0, 1)])
    with pytest.warns(SeedTopicWarning, match="made for --links"):
        SeededTopicModel(config="rtm", unseeded=2, bindings=["ConstrainedLda.sweeps = 1"]).fit(texts)


def test_a_fit_writes_the_proportions_that_links_gave(run, tmp_path):
    """The last two documents have the same words, and each links into another community."""
    texts = [*planted(80, ("billing", "delivery"))[0], "", "customer help", "customer help"]
    write_rows(
        documents := tmp_path / "docs.jsonl", [{"id": f"d{n}", "text": text} for n, text in enumerate(texts)]
    )
    pairs = [(n, n + step) for n in range(74) for step in (2, 4, 6)] + [(82 - n % 2, n) for n in range(30)]
    (links := tmp_path / "links.csv").write_text(
        "source,target\n" + "".join(f"d{a},d{b}\n" for a, b in pairs)
    )
    options = "--unseeded", 2, "--set", "ConstrainedLda.alpha = 0.1", "--set", "ConstrainedLda.sweeps = 100"
    run("fit", documents, "--config", "rtm", "--links", links, "--out", tmp_path, *options)
    topics = [row["topic"] for row in read_csv(tmp_path / "documents.csv")]
    assert topics[80:] == ["", topics[1], topics[0]]
    assert topics[0] != topics[1]
    model = SeededTopicModel.load(tmp_path)
    assert np.array_equal(*model.transform(texts[81:]))
    assert model.evaluate(texts, links=[(n, n + 8) for n in range(70)])["link_auc"] > 0.7
