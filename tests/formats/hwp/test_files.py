import zlib

import pytest
from hwpx.hwp5.cfb import CompoundFile, build_compound_file, read_all_streams

from pagemill.errors import Code, DocumentError
from pagemill.render.markdown import to_markdown
from tests.formats.hwp import documents as d
from tests.formats.hwp.documents import p

FILES = d.parts(p("안내", shape=d.OUTLINE_1) + p("첫 구역"), p("둘째 구역"))


def with_stream(name, change):
    streams = dict(read_all_streams(CompoundFile(d.hwp(FILES))))
    return build_compound_file((streams | {name: change(streams[name])}).items())


def failure_of(data, **limits):
    with pytest.raises(DocumentError) as raised:
        d.content_of(data, **limits)
    return raised.value.failure


@pytest.mark.parametrize(("save", "name"), [(d.hwp, "a.hwp"), (d.hwpx, "a.hwpx")])
def test_a_document_is_parsed(read, save, name):
    document = read(save(FILES), name, ocr="off")
    assert to_markdown(document) == "# 제1장 안내\n\n첫 구역\n\n둘째 구역\n"


@pytest.mark.parametrize(("bit", "word"), [(1, "password"), (2, "배포용"), (4, "DRM"), (8, "DRM")])
def test_a_protected_hwp_says_what_protects_it(bit, word):
    flags = (1 | 1 << bit).to_bytes(4, "little")
    failure = failure_of(with_stream("FileHeader", lambda old: old[:36] + flags + old[40:]))
    assert failure.code is Code.ENCRYPTED
    assert word in failure.message


@pytest.mark.parametrize(("distribution", "word"), [(0, "password"), (1, "배포용")])
def test_a_protected_hwpx_says_what_protects_it(distribution, word):
    protected = {
        "META-INF/manifest.xml": "<manifest><file-entry><encryption-data/></file-entry></manifest>",
        "Contents/content.hpf": f'<package distribution="{distribution}"/>',
    }
    failure = failure_of(d.hwpx(FILES | protected))
    assert failure.code is Code.ENCRYPTED
    assert word in failure.message


@pytest.mark.parametrize(
    "damaged",
    [
        lambda: with_stream("BodyText/Section0", lambda old: old[:20]),
        lambda: d.hwpx(FILES | {"Contents/section0.xml": b"<sec><p></sec>"}),
    ],
)
def test_a_damaged_section_fails_alone(damaged):
    content = d.content_of(damaged())
    assert [block.text for block in content.blocks] == ["둘째 구역"]
    assert content.omitted.code is Code.DAMAGED


def test_a_stream_that_unpacks_beyond_the_limits_is_refused():
    large = zlib.compress(bytes(5 << 20), wbits=-15)
    data = with_stream("BodyText/Section0", lambda _: large)
    assert "limits.unpacked_mb" in failure_of(data, unpacked_mb=1).message
    assert failure_of(data, reader_memory_mb=256).code is Code.TOO_LARGE


def test_a_master_page_stays_out_of_the_body():
    page = f"<masterPage {d.NAMESPACES}>{d.sub_list('기관명')}</masterPage>"
    files = d.parts(p("본문"), extra={"Contents/masterpage0.xml": page})
    blocks = d.content_of(d.hwpx(files)).blocks
    assert [(b.text, b.in_body) for b in blocks] == [("본문", True), ("기관명", False)]


@pytest.mark.parametrize("save", [d.hwp, d.hwpx])
def test_an_empty_document_is_no_error(save):
    assert d.content_of(save(d.parts(""))).blocks == ()
