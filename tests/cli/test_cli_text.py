"""Files of free text, as people save them."""

import pytest

GOOD = ["a great film", "what a great story", "we loved it, truly", "loved the great cast"]
BAD = ["a dull film", "what a dull story", "we hated it, truly", "hated the dull cast"]
ROWS = [["text", "label"], *([f'"{t}"', "good"] for t in GOOD), *([f'"{t}"', "bad"] for t in BAD)]


@pytest.mark.parametrize(
    "content",
    [
        "text\nloved it\nso dull\n",
        "Text\r\nloved it, 1,000 times\r\nso dull, so long\r\n",
        'text\n"loved it,\nall of it"\n"so ""dull"""\n',
        "loved it 5 times\nso dull 2 me\n",
        "loved it, truly\nso dull, truly\n",
        '"Great" they said\nso dull; so long\n',
        "id,text\n1,loved it\n2,so dull\n",
        "id, text\n1, loved it\n2, so dull\n",
        "loved it,good\nso dull,bad\n",
        "loved it, good\nso dull, bad\n",
        "text\tlabel\nloved it\t\nso dull\t\n",
    ],
)
def test_new_texts_need_no_flag(shell, content):
    assert list(shell.train(ROWS)["word_columns"]) == ["text"]
    assert shell.predict(content).out.split() == ["prediction", "good", "bad"]


def test_a_table_with_other_names_is_not_taken_for_texts(shell):
    shell.train(ROWS)
    assert "new.csv" in shell.predict_error("id,message\n1,loved it\n2,so dull\n")


def test_text_without_spaces_is_learned_beside_other_columns(shell):
    subjects = ["这部电影", "这个故事", "他的表演", "那家餐厅", "这本小说"]
    rows = [
        [s + end, i, y] for i, s in enumerate(subjects) for end, y in (("非常好看", "a"), ("太无聊了", "b"))
    ]
    report = shell.train([["text", "n", "y"], *rows])
    assert (list(report["word_columns"]), report["numeric_columns"]) == (["text"], ["n"])
    assert shell.predict("text,n\n真的很好看,2\n我觉得无聊,2\n").out.split()[1:] == ["a", "b"]
