import json
import unicodedata

import pytest
from click.testing import CliRunner

from pagemill.cli.app import commands
from pagemill.errors import PagemillError, UsageError
from pagemill.retrieval.questions import read_questions
from tests.inference.embedding.fake_model import write_fake_reranker
from tests.retrieval.outs import Out

DOCUMENTS = {
    "port/harbour.pdf": ["The ferries leave at dawn.", "A tug is waiting.", "tug tug tug"],
    unicodedata.normalize("NFD", "풍력 [1].pdf"): ["발전기는 바람에서 전기를 얻는다."],
}


def run(out, questions, *flags):
    return CliRunner().invoke(commands, ["eval", out, str(questions), *flags])


def test_recall_and_reciprocal_rank_are_counted_and_misses_listed(tmp_path):
    out = Out(tmp_path / "out").put(DOCUMENTS).path
    questions = tmp_path / "q.csv"
    lines = ["질문,파일,페이지", "ferry,harbour.pdf,1", "tug,port/harbour.pdf,2"]
    lines += ["바람,풍력 [1].pdf,", "dawn,C:\\drive\\port\\harbour.pdf,2-3"]
    questions.write_bytes("\r\n".join(lines).encode("cp949"))
    for flags in ((), ("--within-file",)):
        score = json.loads(run(out, questions, "--json", *flags).stdout)["modes"]["keyword"]
        assert (score["recall_at_1"], score["recall"], score["mrr"]) == (0.5, 0.75, 0.625)
        assert [miss["question"] for miss in score["misses"]] == ["dawn"]
    printed = run(out, questions).stdout
    assert "keyword              0.500      0.750   0.625" in printed
    assert "found     port/harbour.pdf, p. 1" in printed
    assert "5: dawn" in printed.splitlines()


@pytest.mark.parametrize("column", ["Page number", "page_no", "answer pages", "쪽 번호", "Slide"])
def test_the_column_of_pages_as_people_name_it(tmp_path, column):
    (tmp_path / "q.csv").write_text(f"question,file name,{column},total pages\nwhy,a.pdf,3,120\n")
    (question,), _ = read_questions(tmp_path / "q.csv")
    assert question.pages == ((3, 3),)


def test_a_quote_from_a_tables_row_and_a_name_with_a_percent_sign_are_found(tmp_path):
    out = Out(tmp_path / "out").put({"a%20b.pdf": ["Tug|300|90"]}).path
    (tmp_path / "q.csv").write_text("question,file,quote\ntug,a%20b.pdf,Tug 300 90\n")
    assert json.loads(run(out, tmp_path / "q.csv", "--json").stdout)["modes"]["keyword"]["mrr"] == 1


def test_every_way_of_ranking_is_measured(tmp_path, model):
    out = Out(tmp_path / "out", model).put(DOCUMENTS).path
    questions = tmp_path / "q.jsonl"
    questions.write_text('{"question": "tug", "file": "harbour.pdf", "quote": "is  WAITING"}\n')
    reranker = f"reranking.model={write_fake_reranker(tmp_path / 'reranker')}"
    modes = json.loads(run(out, questions, "--json", "--set", reranker).stdout)["modes"]
    assert list(modes) == ["keyword", "vector", "both", "reranked"]
    assert modes["keyword"]["mrr"] == 0.5
    assert all(score["recall"] == 1 for score in modes.values())


def test_bad_lines_are_named_and_the_rest_is_measured(tmp_path):
    out = Out(tmp_path / "out").put(DOCUMENTS).path
    questions = tmp_path / "q.jsonl"
    good = {"question": "ferry", "file": "harbour.pdf", "pages": [1]}
    rows = [good, good | {"pages": [0]}, good | {"file": "lost.pdf"}, {"file": "harbour.pdf"}]
    questions.write_text("\n".join([*map(json.dumps, rows), "{oops"]))
    result = run(out, questions)
    assert isinstance(result.exception, PagemillError)
    for words in ("line 2, is left out: `pages`", "no text of `lost.pdf`", "line 4", "line 5"):
        assert words in result.stdout
    assert "1.000" in result.stdout


@pytest.mark.parametrize(
    "cell", ["3-4;7", '"3–4, 7"', "3 ~ 4,7", "\"['3-4', 7]\"", "pp. 3-4 / 7쪽", "3-4 7.0"]
)
def test_pages_as_people_type_them(tmp_path, cell):
    (tmp_path / "q.csv").write_text(f"\ufeffQuestion, File,Pages\n\nwhy,a.pdf,{cell}\n")
    (question,), problems = read_questions(tmp_path / "q.csv")
    assert (question.pages, problems) == (((3, 4), (7, 7)), [])


@pytest.mark.parametrize("text", ["", "why,a.pdf,3\n", "question,file\n"])
def test_a_file_with_no_questions_is_refused(tmp_path, text):
    (tmp_path / "q.csv").write_text(text)
    with pytest.raises(UsageError, match=r"q\.csv"):
        read_questions(tmp_path / "q.csv")
