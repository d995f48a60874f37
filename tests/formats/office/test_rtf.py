import pytest

from pagemill.errors import Code
from pagemill.formats.office.documents import RtfReader
from tests.formats.office import files

HEAD = (
    r"{\rtf1\ansi\ansicpg949\deff0{\fonttbl{\f0\fcharset129 Batang;}{\f1\fcharset0 Arial;}"
    r"{\f2\fcharset2 Symbol;}}{\colortbl;\red255\green255\blue255;\red0\green0\blue128;}"
    r"{\stylesheet{\s1 heading 1;}{\s2 Title;}{\s3\outlinelevel1 Mine;}}"
)


def rtf(body):
    return f"{HEAD}{body}}}".encode("ascii")


def read(body, ocr="off"):
    return files.parts(RtfReader, rtf(body), ocr)[0]


def korean(text):
    return "".join(rf"\'{byte:02x}" for byte in text.encode("cp949"))


@pytest.mark.parametrize(
    ("body", "text"),
    [
        (korean("똠방각하"), "똠방각하"),
        (r"\uc2\u-10916\'c7\'d1\uc1\u44544?", "한글"),
        (r"\f1 caf\'e9s \u233\'e9", "cafés é"),
        (r"10{\super 3} H\sub 2\nosupersub O", "10³ H₂O"),
        (r"{\up1 2026}", "2026"),
        (r"5 {\f2 m}m", "5 μm"),
        (r'{\field{\*\fldinst SYMBOL 177 \\f "Symbol" \\s 10}{\fldrslt\f2\fs20}}2', "±2"),
        (r"a {\deleted b \par c }{\revised d}", "a d"),
        (r"{\upr{?}{\*\ud\u54620?}}", "한"),
        (r"{\*\unknown x}{\field{\*\fldinst REF a}{\fldrslt \*\cs12 result}}", "result"),
    ],
)
def test_text_reads_as_shown(body, text):
    assert files.texts(read(body + r"\par")) == [text]


def test_headings_and_numbers_as_the_file_writes_them():
    part = read(
        r"\pard\s2 Rules\par{\listtext 1.\tab}\pard\s1\ls1 Scope\par\pard\s3 Sites\par"
        rf"{{\listtext {korean('가.')}\tab}}\pard\ls2\ilvl1 Item\par"
        r"{\listtext\f2\'b7\tab}\pard\ls3 Bullet\par"
    )
    assert part.title == "Rules"
    assert [(block.kind, block.level, block.text) for block in part.blocks] == [
        ("heading", 1, "Rules"),
        ("heading", 1, "1. Scope"),
        ("heading", 2, "Sites"),
        ("list_item", 2, "가. Item"),
        ("list_item", 1, "Bullet"),
    ]


def test_notes_comments_boxes_and_headers_leave_the_sentence_whole():
    part = read(
        r"{\header Head\par}One{\super\chftn{\footnote\chftn Foot}} two"
        r"\chftn{\footnote\ftnalt\chftn End}{\v{\*\atnauthor Kim}\chatn{\*\annotation Why?}}"
        r"{\shp{\*\shpinst{\sp{\sn a}{\sv 1}}{\shptxt Box\par}}{\shprslt Box\par}} three\par"
    )
    assert files.shown(part) == [
        ("paragraph", "One[1] two[i] three"),
        ("footnote", "[1] Foot"),
        ("comment", "Kim: Why?"),
        ("paragraph", "Box"),
        ("footnote", "[i] End"),
        ("page_header", "Head"),
    ]


def test_hidden_tiny_and_white_text_is_kept_apart():
    part = read(
        r"Seen {\v hidden\chftn{\footnote note} }{\fs2 tiny }{\cf1 white }again\par"
        r"\pard\cbpat2\cf1 On blue\par"
    )
    assert files.texts(part) == ["Seen again", "On blue"]
    assert files.hidden(part) == ["hidden[1] tiny white", "[1] note"]


def test_merged_and_nested_cells():
    part = read(
        r"\trowd\cellx100\cellx300\pard\intbl Site\cell Cost\cell\row"
        r"\trowd\clvmgf\cellx100\cellx200\cellx300\pard\intbl Jeju\cell "
        r"{\listtext a)\tab}Blades\cell 12\cell  \row"
        r"\trowd\clvmrg\cellx100\cellx200\cellx300\pard\intbl\cell Cables\cell"
        r"\pard\intbl\itap2 x\nestcell y\nestcell{\*\nesttableprops\trowd\cellx1\cellx2\nestrow}"
        r"{\nonesttables\par}\pard\intbl\cell\row\pard"
    )
    assert files.cells(part) == [
        (0, 0, 1, 1, "Site"),
        (0, 1, 1, 3, "Cost"),
        (1, 0, 2, 1, "Jeju"),
        (1, 1, 1, 1, "a) Blades"),
        (1, 2, 1, 2, "12"),
        (2, 1, 1, 1, "Cables"),
        (2, 2, 1, 1, "x"),
        (2, 3, 1, 1, "y"),
    ]


def test_equation_is_latex_and_not_its_picture():
    picture = rf"{{\mmathPict{{\*\shppict{{\pict\pngblip {files.png().hex()}}}}}}}"
    part = read(rf"{{\mmath{{\*\moMath{{\mf{{\mnum{{\mr a}}}}{{\mden{{\mr b}}}}}}}}{picture}}}\par")
    assert files.shown(part) == [("formula", r"\frac{a}{b}")]


def test_floating_picture_is_a_region():
    picture = rf"{{\pict\pngblip {files.png().hex()}}}"
    part = read(rf"{{\shp{{\*\shpinst{{\sp{{\sn pib}}{{\sv {picture}}}}}}}}}\par", "auto")
    assert [region.image[:4] for region in part.ocr_regions] == [b"\x89PNG"]


def test_embedded_object_makes_it_partial():
    part = read(r"{\object\objemb{\*\objdata 00}{\result Preview}}\par")
    assert (files.texts(part), part.omitted.code) == (["Preview"], Code.UNSUPPORTED)


def test_file_that_is_cut_short_is_partial():
    (part,) = files.parts(RtfReader, rtf(r"One\par {\b Tw")[:-1])
    assert (files.texts(part), part.omitted.code) == (["One", "Tw"], Code.TRUNCATED)


def test_spare_brace_does_not_end_the_document():
    assert files.texts(read(r"One\par} Two\par")) == ["One", "Two"]


def test_text_is_hidden_under_its_own_highlight_and_in_a_bare_cell():
    row = r"\trowd%s\cellx900\pard\intbl Seen {\cf1 white}\cell\row\pard"
    part = read(r"A {\cf2\highlight2 bar}{\cf1\highlight2 B}\par" + row % "")
    assert (files.texts(part), files.hidden(part)) == (["A B", "Seen"], ["bar", "white"])
    assert files.texts(read(row % r"\clcbpat2")) == ["Seen white"]
