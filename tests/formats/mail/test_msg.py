import struct
from datetime import UTC, datetime

import pytest
from compressed_rtf import compress

from pagemill.errors import Code, DocumentError
from pagemill.formats.mail.msg import MsgReader
from tests.formats.mail.messages import multipart, opened, part
from tests.formats.ole import compound_file
from tests.samples import picture

SENT = datetime(2026, 3, 1, 0, 30, tzinfo=UTC)
CLASS, SUBJECT, SENDER, BODY, RTF, HTML = 0x1A, 0x37, 0xC1A, 0x1000, 0x1009, 0x1013


def storage(properties, header=8, *, ansi=None, recipients=(), attachments=()):
    tree, table = {}, bytes(header)
    for number, value in properties.items():
        if isinstance(value, datetime):
            ticks = int((value - datetime(1601, 1, 1, tzinfo=UTC)).total_seconds()) * 10**7
            table += struct.pack("<HH4xQ", 0x40, number, ticks)
        elif isinstance(value, int):
            table += struct.pack("<HH4xQ", 3, number, value)
        elif isinstance(value, str):
            type = "001E" if ansi else "001F"
            tree[f"__substg1.0_{number:04X}{type}"] = value.encode(ansi or "utf-16-le")
        else:
            tree[f"__substg1.0_{number:04X}{'000D' if isinstance(value, dict) else '0102'}"] = value
    for kind, objects in (("recip", recipients), ("attach", attachments)):
        for number, own in enumerate(objects):
            tree[f"__{kind}_version1.0_#{number:08X}"] = storage(own, ansi=ansi)
    return tree | {"__properties_version1.0": table}


def item(properties, others=(), **parts):
    tree = storage({SUBJECT: "견적", SENDER: "홍길동"} | properties, 32, **parts)
    return opened(compound_file(tree | dict(others)), MsgReader)


@pytest.mark.parametrize(
    ("ansi", "stated"), [(None, {}), ("cp949", {0x3FFD: 949}), ("cp949", {0x3FDE: 51949})]
)
def test_people_have_their_mail_addresses_and_not_exchanges(ansi, stated):
    exchange = "/O=EXAMPLE/OU=SEOUL/CN=RECIPIENTS/CN=A"
    recipients = [
        {0xC15: 1, 0x3001: "김철수", 0x3003: exchange, 0x39FE: "b@example.com"},
        {0xC15: 2, 0x3001: "이영희", 0x3003: exchange},
    ]
    own = {0xC1F: exchange, 0x5D01: "a@example.com", 0x39: SENT, BODY: "똠방각하"}
    attachments = [{0x3707: "견적서.pdf", 0x3704: "A~1.PDF", 0x3701: b"%PDF"}]
    mail = item(own | stated, ansi=ansi, recipients=recipients, attachments=attachments)
    assert (mail.title, mail.body, mail.members) == ("견적", ["똠방각하"], {"견적서.pdf": b"%PDF"})
    assert mail.fields[:4] == [
        "From: 홍길동 <a@example.com>",
        "To: 김철수 <b@example.com>",
        "Cc: 이영희",
        "Date: 2026-03-01T00:30:00+00:00",
    ]


def test_html_is_taken_out_of_compressed_rtf_with_its_pictures():
    rtf = (
        rb"{\rtf1\ansi\ansicpg1252\fromhtml1{\fonttbl{\f1\fswiss\fcharset129 Gulim;}}"
        rb"{\*\htmltag64 <p>}\htmlrtf {\f1 \htmlrtf0 \'b0\'df\'c0"
        b"\r\n"
        rb"\'fb \{\u8361?5\}"
        rb"{\*\htmltag84 &amp;}\htmlrtf &}\htmlrtf0 \u-10179?\u-8542?"
        rb'{\*\mhtmltag84 <img src="a.png">}{\*\htmltag84 <img src="cid:one">}}'
    )
    shown = {0x3707: "a.png", 0x3712: "one", 0x3701: picture(size=(100, 100))}
    mail = item({BODY: "견적", RTF: compress(rtf)}, attachments=[shown])
    assert (mail.body, mail.pictures, mail.members) == (["견적 {₩5}&🚢"], 1, {})


def test_a_body_in_rtf_alone_is_read():
    assert item({RTF: compress(rb"{\rtf1\ansi Low {\b fares}\par}")}).body == ["Low fares"]


def test_damaged_rtf_leaves_the_plain_body_or_else_says_so():
    assert item({RTF: b"x" * 20, BODY: "Low fares"}).body == ["Low fares"]
    assert item({RTF: b"x" * 20}).omitted.code is Code.DAMAGED


def test_an_embedded_item_is_a_message_with_its_own_attachments():
    own = {SUBJECT: "회의", SENDER: "김철수", 0x39: SENT, 0x3FDE: 949, HTML: "본문".encode("cp949")}
    inner = storage(own, 24, attachments=[{0x3707: "표.xlsx", 0x3701: b"PK"}])
    child = opened(item({}, attachments=[{0x3701: inner}]).members["회의.eml"])
    assert (child.title, child.body, child.members) == ("회의", ["본문"], {"표.xlsx": b"PK"})
    assert child.fields[:2] == ["From: 김철수", "Date: 2026-03-01T00:30:00+00:00"]


def test_appointments_and_contacts_give_their_fields():
    entries = struct.pack("<LHHLHH", 0x820D, 6, 0, 0x8208, 6, 1)
    names = {"__substg1.0_00020102": struct.pack("<L12x", 0x62002), "__substg1.0_00030102": entries}
    meeting = {CLASS: "IPM.Appointment", 0x8000: SENT, 0x8001: "본관"}
    details = "Start: 2026-03-01T00:30:00+00:00\nLocation: 본관"
    assert item(meeting, {"__nameid_version1.0": names}).body == [details]
    contact = {CLASS: "IPM.Contact", 0x3A16: "한빛", 0x3A1C: "010-0000-0000"}
    assert item(contact).body == ["Company: 한빛\nMobile phone: 010-0000-0000"]


def test_a_signed_item_is_read_and_an_encrypted_one_says_so():
    signed = multipart("signed", part("text/plain", "Low fares"))
    mail = item({CLASS: "IPM.Note.SMIME.MultipartSigned"}, attachments=[{0x3701: signed}])
    assert (mail.body, mail.members) == (["Low fares"], {})
    with pytest.raises(DocumentError, match="encrypted with S/MIME"):
        item({CLASS: "IPM.Note.SMIME"}, attachments=[{0x3701: b"\x30\x80secret"}])
