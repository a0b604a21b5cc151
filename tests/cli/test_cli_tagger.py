import gzip
import io
import json
import sys
from pathlib import Path

import pytest

from cperceptron import Tagger, load
from cperceptron.cli import main

SENTENCES = [
    "the/DET/DT dog/NOUN/NN barks/VERB/VBZ ./PUNCT/.",
    "#/SYM/NN café/NOUN/NN",
    "dogs/NOUN/NNS bark/VERB/VBP",
]
ROWS = [[token.split("/") for token in sentence.split()] for sentence in SENTENCES]
COLUMNS = ["--format", "columns"]


def columns(*kept, separator="\t", rows=ROWS):
    return "".join(
        "".join(separator.join(row[i] for i in kept) + "\n" for row in group) + "\n" for group in rows
    )


def conllu(upos=True, xpos=True):
    text = ""
    for group in ROWS:
        text += "# text = a\tb\n1-2\tboth" + "\t_" * 8 + "\n"
        for number, (word, universal, penn) in enumerate(group, 1):
            tags = f"{universal if upos else '_'}\t{penn if xpos else '_'}"
            text += f"{number}\t{word}\tlemma\t{tags}\t_\t0\tx\t_\t_\n"
        text += "2.1\tunsaid" + "\t_" * 8 + "\n\n"
    return text


def tagged(shell, content, *flags):
    shell.predict(content, "--out", "out", *flags)
    return Path("out").read_bytes()


def test_conllu_is_written_back_with_only_its_tags_changed(shell):
    report = shell.train(conllu())
    assert (report["format"], report["tokens"], report["label_column"]) == ("conllu", 8, 4)
    assert shell.predict(conllu(upos=False)).out == conllu()
    assert shell.predict(conllu(upos=False)).err == ""
    assert shell.predict(conllu().replace("SYM", "X")).err == "accuracy: 87.50% of 8 tokens\n"
    shell.train(conllu(), "--label", "xpos")
    assert shell.predict(conllu(False, False)).out == conllu(upos=False)


def test_the_command_trains_what_python_trains(shell):
    words, tags = ([[row[i] for row in group] for group in ROWS] for i in (0, 2))
    for flags, options in [([], {}), (["--margin", "0.5", "--tol", "none"], {"margin": 0.5, "tol": None})]:
        shell.train(columns(0, 1, 2), *COLUMNS, *flags)
        ours, expected = load("model.npz"), Tagger(**options).fit(words, tags)
        assert (repr(ours), ours.top_features("NN")) == (repr(expected), expected.top_features("NN"))


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text.encode(),
        lambda text: text.replace("\n", "\r\n").encode("utf-8-sig"),
        lambda text: text.replace("\n", "\r").encode("utf-16"),
        lambda text: text.encode("cp1252"),
        lambda text: text.rstrip().encode(),
        lambda text: text.replace("\t", " ").encode(),
        lambda text: text.replace("\t", "   ").replace("\n", " \n").encode(),
        lambda text: text.replace("\n", "\t\n").encode(),
        lambda text: text.replace("\n\n", "\n\n\n# sent_id = 2\n").encode(),
        lambda text: ("# made by someone\n-DOCSTART-\t-X-\n\n" + text).encode(),
        lambda text: ("Word\tTag\n" + text).encode(),
    ],
)
def test_a_column_file_however_it_is_saved(shell, change):
    report = shell.train(change(columns(0, 1)), *COLUMNS)
    assert (report["sentences"], report["tokens"], len(report["tags"])) == (3, 8, 5)
    blank = [[[word, "_"] for word, *_ in group] for group in ROWS]
    assert tagged(shell, change(columns(0, 1, rows=blank))) == change(columns(0, 1))


def test_the_tag_goes_where_it_overwrites_nothing_else(shell):
    shell.train(columns(0, 1, 2), *COLUMNS, "--label", "2")
    assert shell.predict(columns(0)).out == columns(0, 1)
    assert shell.predict(columns(0, 2)).out == columns(0, 2, 1)
    assert shell.predict(columns(0, 2, 1)).out == columns(0, 2, 1)
    assert shell.predict(columns(0, 2), "--label", "2").out == columns(0, 1)
    assert shell.predict(columns(2, 0), "--words", "2").out == columns(2, 0, 1)
    assert shell.predict(conllu(upos=False)).out == conllu()
    assert shell.predict("").out == ""
    shell.train(columns(0, 1, 2), *COLUMNS)
    assert shell.predict(conllu(xpos=False)).out == conllu()
    shell.train("the\tB-X\ndog\tO\n", *COLUMNS)
    assert "column 5 (XPOS) holds tags of another kind" in shell.predict_error(conllu())


def test_numbered_tokens(shell):
    rows = [[[str(number), *row] for number, row in enumerate(group, 1)] for group in ROWS]
    assert shell.train(columns(0, 1, 2, rows=rows), *COLUMNS)["word_column"] == 2
    assert shell.predict(columns(1, rows=rows)).out == columns(0, 1)
    assert shell.predict(columns(1, 3, rows=rows)).out == columns(0, 2, 1)


def test_only_a_file_that_cannot_be_a_table_needs_no_flag(shell):
    prose = columns(0, 1, rows=[ROWS[0][-n:] for n in (1, 2, 3, 4)] * 3)
    assert shell.train(prose)["format"] == shell.train(gzip.compress(prose.encode()))["format"] == "columns"
    assert "classes" in shell.train(prose, "--format", "csv", "--no-header")
    grouped = "".join(
        f"{size}\t{'big' if size > 9 else 'small'}\n" + "\n" * (size % 11 in (0, 1, 3, 6))
        for size in range(30)
    )
    result = shell.run("train", shell.write(grouped), "--model", "m", "--json")
    assert json.loads(result.out)["rows"] == 30 and "give --format columns" in result.err
    result = shell.run("train", shell.write(prose.replace("\t", ";")), "--model", "m", "--no-header")
    assert "give --format columns" in result.err
    assert shell.train(prose.replace("\t", ";"), *COLUMNS, "--separator", ";")["sentences"] == 12
    table = "".join("\t".join([str(n), *"abcdefgh", "xy"[n % 2]]) + "\n" for n in range(1, 20))
    assert "classes" in shell.train(table, "--no-header")


def test_standard_input(shell, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(conllu().encode())))
    assert shell.run("train", "-", "--format", "conllu", "--model", "model.npz").status == 0
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(conllu(upos=False).encode())))
    assert shell.run("predict", "model.npz", "-").out == conllu()


def test_testing_reports_entities(shell):
    text = "Ada\tB-PER\nByron\tI-PER\nsings\tO\n\nRome\tB-LOC\n\n"
    test = shell.write(text.replace("I-PER", "O"), "test.tsv")
    report = shell.train(text, *COLUMNS, "--test", test)
    assert (report["test_accuracy"], report["test_entities"]["f1"]) == (0.75, 0.5)
    assert "entities: precision 50.00%, recall 50.00%, F1 50.00%" in shell.predict(Path(test).read_text()).err
    summary = shell.run("train", shell.write(text * 5), "--model", "m", *COLUMNS, "--holdout", "0.3").out
    assert "in 7 sentences" in summary and "F1 100.00%" in summary


def test_explain(shell):
    shell.train(conllu())
    shown = json.loads(shell.run("explain", "model.npz", "--json", "--class", "VERB", "--top", "3").out)
    assert shown == {"VERB": dict(load("model.npz").top_features("VERB", 3))}


@pytest.mark.parametrize(
    ("content", "flags", "message"),
    [
        ("", [], "no tokens"),
        ("a,X\nb,Y\n", [], "each line needs a word and a tag"),
        ("a X\nb Y\nNew York Z\n", [], "data.csv: line 3 has 3 columns, but most have 2"),
        ("a\tX\nb\tY\nc\n", [], "line 3 has no tag in column 2"),
        ("a\t_\n", [], "column 2 holds no tags"),
        ("a\tX\n", ["--label", "3"], "--label: there is no column '3'"),
        ("a\tX\n", ["--label", "1"], "cannot hold both"),
        ("a\tX\n", ["--holdout", "0.5"], "leaves none"),
        ("a\tX\n", ["--eta0", "1"], "--eta0 is for tables"),
        ("a\tX\n", ["--max-iter", "0"], "--max-iter must be at least 1"),
        (
            conllu().replace("\tlemma", "", 1),
            ["--format", "conllu"],
            "line 3 has 9 columns, but CoNLL-U has 10",
        ),
        (conllu().replace("SYM", "_"), ["--format", "conllu"], "line 11 has no tag in column 4 (UPOS)"),
    ],
)
def test_bad_files_and_flags(shell, content, flags, message):
    assert message in shell.train_error(content, *COLUMNS, *flags)
    assert not Path("model.npz").exists()


def test_models_that_do_not_suit_the_file(shell, houses):
    Tagger().fit([[["f"]]], [["x"]]).save("model.npz")
    assert "trained in Python on features" in shell.predict_error("a\n")
    Tagger().fit([["a"]], [["two words"]]).save("model.npz")
    assert "would break this file's columns" in shell.predict_error("a b\nc d\n")
    assert shell.predict("a\n").out == "a\ttwo words\n"
    shell.train(houses)
    assert "--format conllu is for taggers" in shell.predict_error(conllu(), "--format", "conllu")


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        ("the dog barks .\n", "each line must hold one token"),
        ("the dog barks .\ndogs bark\n", "each line must hold one token"),
        (columns(0, 1, separator=","), "every line holds ','"),
    ],
)
def test_whole_lines_are_not_tagged_as_words(shell, capsys, content, cause):
    Tagger().fit([["the", "dog"]], [["DET", "NOUN"]]).save("tagger.npz")
    Path("new.txt").write_text(content, encoding="utf-8")
    assert main(["predict", "tagger.npz", "new.txt"]) == 1
    assert cause in capsys.readouterr().err
