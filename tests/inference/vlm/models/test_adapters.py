import math
import random
import re
import subprocess
import sys
from importlib.util import find_spec

import pytest
from PIL import Image

from pagemill.config import EngineSettings
from pagemill.document import Kind, clean_text
from pagemill.errors import UsageError
from pagemill.inference.vlm.adapter import Task
from pagemill.inference.vlm.models import ADAPTERS, find_adapter
from pagemill.inference.vlm.replies.faults import BadReplyError, Fault, FlawedReplyError
from tests.inference.vlm.models.replies import (
    CHANDRA,
    DOCTAGS,
    HPD,
    OTSL,
    SPOTS,
    UNLIMITED,
    fault,
    formulas,
    read,
    request,
)

REPLIES = [
    ("granite-docling", Task.PAGE, DOCTAGS),
    ("hpd-parsing", Task.PAGE, HPD),
    ("unlimited-ocr", Task.PAGE, UNLIMITED),
    ("chandra", Task.PAGE, CHANDRA),
    ("paddleocr-vl", Task.TABLE, OTSL),
    ("paddleocr-vl", Task.SPOTTING, SPOTS),
    ("paddleocr-vl", Task.FORMULA, r"\[ \frac{a}{b} \]"),
    ("paddleocr-vl", Task.CHART, "Year | Units\n2025 | 4"),
    (
        "paddleocr-vl",
        Task.TEXT,
        "# Wind\n1. It **grows** as \\(v^3\\)\n\n| a |\n|---|\n```\nb\n```",
    ),
]
each_reply = pytest.mark.parametrize(
    ("name", "task", "reply"), REPLIES, ids=[f"{name}-{task}" for name, task, _ in REPLIES]
)
# The marks that carry each grammar.
STRUCTURE = re.compile(
    r"</?(doctag|title|text|otsl|caption|formula|code|list_item|\w+_list|div|table|tr|td|math|ul|ol)\b[^<>]*>"
    r"|<loc_\d+>|<BLOCK>(?=text|table|eq|page)|<CHILD>|<\|/?det\|>|<\|LOC_\d+\|>"
)
PIECES = [
    *"<>/|[](){}$\\&#*-`\"'=,.\n\r\t\0 ²٣\ufdd0\ufdd1\ud800\u0301",
    "9" * 5000,
    "&#" + "9" * 5000 + ";",
    "-1",
    "nan",
    "<!--",
    "<![",
    "- " * 60,
    "<PAGE>",
]


def parser(name, task):
    asked = request("granite-docling" if name == "chandra" else name, task)
    return lambda text, finish="stop": find_adapter(name).parse(text, finish, asked)[0]


def mangled(reply, draw):
    for _ in range(draw.randint(1, 4)):
        at = draw.randint(0, len(reply))
        donor = draw.choice([reply, draw.choice(REPLIES)[2]])
        start = draw.randint(0, len(donor))
        piece = draw.choice(["", draw.choice(PIECES), donor[start : start + draw.randint(1, 80)]])
        reply = reply[:at] + piece + reply[at + draw.choice([0, 1, 9, 60]) :]
    return reply


def assert_sound(block):
    assert {place.page for place in block.boxes} == {1}
    for x0, y0, x1, y1 in (place.box for place in block.boxes):
        assert 0 <= x0 <= x1 <= 1 and 0 <= y0 <= y1 <= 1
    assert block.text.strip() and "\0" not in block.text and block.text.encode()
    assert not set(block.text) & set("\ufdd0\ufdd1")
    assert all(cell.text == clean_text(cell.text) for cell in block.cells if not block.spans)
    assert [len(latex) for latex in formulas(block)] == [
        span.end - span.start for span in block.spans
    ]
    places = [
        (cell.row + y, cell.column + x)
        for cell in block.cells
        for y in range(cell.row_span)
        for x in range(cell.column_span)
    ]
    assert len(places) == len(set(places))


@each_reply
def test_a_mangled_reply_is_refused_or_gives_sound_blocks(name, task, reply):
    parse, draw = parser(name, task), random.Random(0)
    assert parse(reply)
    for _ in range(500):
        try:
            blocks = parse(mangled(reply, draw))
        except BadReplyError as error:
            assert len(str(error).encode()) < 400
            blocks = error.blocks if isinstance(error, FlawedReplyError) else ()
        for block in blocks:
            assert_sound(block)


@each_reply
@pytest.mark.parametrize("finish", ["length", "abort", None])
def test_no_reply_that_the_engine_cut_passes(name, task, reply, finish):
    parse = parser(name, task)
    for end in range(len(reply) + 1):
        with pytest.raises(BadReplyError, match="truncated"):
            parse(reply[:end], finish)


@pytest.mark.parametrize(
    ("index", "after"),
    [(0, "</doctag>"), (3, "</div>"), (4, "<nl>"), (5, r"<\|LOC_[36]00\|>"), (6, r"\\\]")],
)
def test_a_closed_grammar_shows_a_cut_even_if_the_engine_does_not(index, after):
    """But for a cut between two of its outermost parts, which is a whole reply."""
    name, task, reply = REPLIES[index]
    parse = parser(name, task)
    for end in range(2, len(reply)):
        if not re.search(rf"{after}\s*$", reply[:end]):
            with pytest.raises(BadReplyError):
                parse(reply[:end])


@pytest.mark.parametrize("index", [1, 2])
def test_an_open_grammar_shows_a_cut_in_a_box_a_table_or_a_formula(index):
    name, task, reply = REPLIES[index]
    parse = parser(name, task)
    for part in re.finditer(r"(?<=\w )\[\d.*?\]|<table>.*</table>|\\\[.*\\\]", reply):
        for end in range(part.start() + (6 if part[0][0] == "<" else 1) + 1, part.end()):
            with pytest.raises(BadReplyError):
                parse(reply[:end])


@pytest.mark.parametrize("index", [0, 1, 2, 3, 5])
def test_no_reply_passes_without_one_of_its_marks(index):
    name, task, reply = REPLIES[index]
    parse, passed = parser(name, task), []
    for mark in STRUCTURE.finditer(reply):
        try:
            parse(reply[: mark.start()] + reply[mark.end() :])
        except BadReplyError:
            continue
        passed.append(mark)
    assert passed == []


@each_reply
def test_text_for_a_blank_image_is_invented(name, task, reply):
    blank = [Image.new("L", (50, 50), 250)]
    assert fault(name, reply, task, images=blank) == "invented"
    assert read(name, "", task, images=blank) == []


def test_a_loop_counts_as_one_though_it_was_cut():
    assert fault("paddleocr-vl", "and so on " * 200, finish="length") == "loop"


def test_a_region_has_no_running_header():
    assert read("hpd-parsing", HPD, Task.TEXT)[0].kind is Kind.PARAGRAPH


@pytest.fixture(params=ADAPTERS)
def name(request):
    if (module := find_adapter(request.param).extra) and not find_spec(module):
        pytest.skip("its extra is not installed")
    return request.param


def test_every_retry_asks_differently(name):
    for reason in Fault:
        asked = [
            request(name, Task.TEXT, faults=[reason] * n)
            for n in range(find_adapter(name).attempts)
        ]
        ways = {
            (r.max_tokens, r.temperature, r.repetition_penalty, r.temperature and r.seed)
            for r in asked
        }
        assert len(ways) == len(asked)


def test_a_cut_doubles_the_budget_within_the_context(name):
    budgets = [
        request(name, Task.TEXT, faults=[Fault.TRUNCATED] * n, max_tokens=500).max_tokens
        for n in (0, 1, 20)
    ]
    assert budgets[:2] == [500, 1000]
    assert budgets[2] < find_adapter(name).vllm_args.get("max_model_len", 16384)


@pytest.mark.parametrize(("mode", "size"), [("1", (1, 1)), ("P", (4000, 1)), ("LA", (2, 3000))])
def test_any_image_can_be_asked_about(name, mode, size):
    for task in (Task.PAGE, Task.FORMULA):
        [image] = request(name, task, [Image.new(mode, size)], max_pixels=200_000).images
        assert image.mode == "RGB" and 0 < math.prod(image.size) <= 200_000


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (EngineSettings(version="2"), "no version `2`; choose from 1.6, 1.5, 1.0"),
        (EngineSettings(page_mode="gundam"), "no mode `gundam`; choose from layout"),
        (EngineSettings(min_pixels=9, max_pixels=8), "is over"),
    ],
)
def test_wrong_options_are_named(options, message):
    with pytest.raises(UsageError, match=message):
        find_adapter("paddleocr-vl").check(options)


def test_the_facts_of_every_adapter_import_nothing_heavy():
    code = (
        "import sys; from pagemill.inference.vlm.models import *\n"
        "assert [find_adapter(name).name for name in ADAPTERS] == list(ADAPTERS)\n"
        "print(*{'PIL', 'lxml', 'numpy', 'markdown_it', 'chandra'} & set(sys.modules))"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True).split() == []
