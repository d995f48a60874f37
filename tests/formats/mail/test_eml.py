import base64
import codecs
import struct

import pytest

from pagemill.document import Kind
from pagemill.errors import Code, DocumentError
from tests.formats.mail.messages import HEAD, encoded, multipart, opened, part
from tests.samples import pdf, picture

KOREAN = "안녕하세요. 똠방각하 견적서를 보내 드립니다."  # 똠 is in cp949 and not in EUC-KR
FULL = "The ferry leaves at nine, and the fare is paid on board. " * 3
TEXT = part("text/plain", "See the file.")
STUB = "View this message in HTML."


def word(data, charset="ks_c_5601-1987"):
    return b"=?%b?B?%b?=" % (charset.encode(), base64.b64encode(data))


def test_the_subject_is_the_title_and_the_people_and_date_are_text():
    head = b'To: "Lee" <b@example.com>,\n "Kim, J" <c@example.com>\nDate: 1 Mar 2026 09:30 +0900\n'
    mail = opened(HEAD + head + part("text/html", "<h1>Summer</h1><p>Low.</p>"))
    assert mail.title == "Fares"
    assert mail.fields == [
        "From: a@example.com",
        'To: Lee <b@example.com>, "Kim, J" <c@example.com>',
        "Date: 2026-03-01T09:30:00+09:00",
    ]
    headings = [(each.text, each.level) for each in mail.blocks if each.kind is Kind.HEADING]
    assert headings == [("Fares", 1), ("Summer", 2)]


@pytest.mark.parametrize(
    ("header", "line"),
    [
        ("Date: Sun, 1 Mar 2026 09:30:00 KST", "Date: 2026-03-01T09:30:00+09:00"),
        ("Date: Sun, 1 Mar 2026 09:30:00 +09:00", "Date: 2026-03-01T09:30:00+09:00"),
        ("Date: Sun, 1 Mar 2026 09:30:00 -0000", "Date: 2026-03-01T09:30:00+00:00"),
        ("Date: Sun, 31 Feb 2026 09:30:00 +9999", "Date: Sun, 31 Feb 2026 09:30:00 +9999"),
        ('To: "Lee <b@>, <[c>;', 'To: "Lee <b@>, <[c>;'),
        ("To : b@example.com,\nc@example.com", "To: b@example.com, c@example.com"),
    ],
)
def test_a_malformed_header_is_kept(header, line):
    mail = opened(HEAD + header.encode() + b"\n" + TEXT)
    assert (mail.fields[1], mail.body) == (line, ["See the file."])


@pytest.mark.parametrize("top", [codecs.BOM_UTF8, b"\r\n", b"From a Sun Mar  1 09:30:00 2026\n"])
def test_what_stands_before_the_headers_is_passed_over(top):
    mail = opened(top + HEAD + TEXT)
    assert (mail.fields, mail.body) == (["From: a@example.com"], ["See the file."])


@pytest.mark.parametrize(
    ("declared", "real"),
    [
        *((each, "cp949") for each in ("ks_c_5601-1987", "euc-kr", "x-windows-949", "cp949")),
        *((each, "cp949") for each in ("", "us-ascii", "iso-8859-1", "utf-8", "unknown-8bit")),
        *((each, "utf-8") for each in ("", "euc-kr", "iso-8859-1", "zlib")),
    ],
)
def test_korean_is_read_whatever_charset_is_declared(declared, real):
    head = b"From: %b <a@example.com>\nSubject: " % "홍길동".encode(real) + "견적 요청\n".encode(
        real
    )
    mail = opened(head + part(f"text/plain; charset={declared}", KOREAN.encode(real)))
    assert (mail.title, mail.body) == ("견적 요청", [KOREAN])
    assert mail.fields == ["From: 홍길동 <a@example.com>"]


def test_iso_2022_kr_is_read_in_a_header_that_lacks_its_escape():
    shifted = "견적".encode("iso2022_kr")
    head = b"From: a\nSubject: %b\n" % word(shifted[4:], "iso-2022-kr")
    mail = opened(head + part("text/plain; charset=iso-2022-kr", shifted))
    assert (mail.title, mail.body) == ("견적", ["견적"])


def test_a_character_may_be_split_between_encoded_words():
    data = "책 견적".encode("cp949")
    subject = b"Re: %b\n %b (2)" % (word(data[:4]), word(data[4:]))
    assert opened(b"Subject: %b\n\n" % subject).title == "Re: 책 견적 (2)"


@pytest.mark.parametrize(
    ("plain", "html", "body"),
    [
        ("*Low* fares", "<b>Low</b> fares", "Low fares"),
        (STUB, FULL, FULL),
        (FULL, "<style>p {}</style><p>&nbsp;</p>", FULL),
        (FULL, "<p>Please use another reader.</p>", FULL),
        (f"Pay <https://example.com/{'a' * 200}>", "<a href='https://example.com'>Pay</a>", "Pay"),
    ],
)
def test_the_better_alternative_is_the_body(plain, html, body):
    both = multipart("alternative", part("text/plain", plain), part("text/html", html))
    assert opened(HEAD + both).body == [body.strip()]


def test_other_forms_of_the_body_are_not_attachments():
    others = part("text/watch-html", "See"), part("application/rtf", r"{\rtf1 See the file.}")
    mail = opened(HEAD + multipart("alternative", TEXT, *others))
    assert (mail.body, mail.members) == (["See the file."], {})


def test_text_around_an_attachment_stays_in_order_and_the_attachment_is_a_member():
    shown = encoded("application/pdf; name=b.pdf", b"%PDF-1", "Content-Disposition: inline")
    html = multipart("mixed", part("text/html", "Before"), shown, part("text/html", "After"))
    mail = opened(HEAD + multipart("alternative", part("text/plain", "Before After"), html))
    assert (mail.body, mail.members) == (["Before", "After"], {"b.pdf": b"%PDF-1"})
    assert mail.fields[-1] == "Attachments: b.pdf"


def test_flowed_lines_are_joined_within_their_quote():
    text = "> The fer \n> ry  \n> left \nIt did.\n-- \nLee"
    mail = opened(HEAD + part("text/plain; format=flowed; delsp=yes", text))
    assert "\n".join(mail.body) == "> The ferry left\nIt did.\n--\nLee"


@pytest.mark.parametrize(
    ("type", "parameter", "name"),
    [
        ("application/pdf", b'filename="%b"' % word("견적.pdf".encode("cp949")), "견적.pdf"),
        ("application/pdf", b"filename*0*=euc-kr''%B0%DF%C0; filename*1*=%FB.pdf", "견적.pdf"),
        ("application/pdf", 'filename="견적 1/4.pdf"'.encode("cp949"), "견적 1_4.pdf"),
        ("application/pdf", b'filename="%EA%B2%AC%EC%A0%81.pdf"', "견적.pdf"),
        ("application/pdf", rb'filename="C:\My Files\b.pdf"', "b.pdf"),
        ("application/pdf", b"filename=" + b"a" * 300 + b".pdf", "a" * 200 + ".pdf"),
        ("application/pdf", b"size=1", "attachment.pdf"),
        ("application/haansofthwp", b"filename=plan", "plan.hwp"),
        ("text/plain", b"size=1", "attachment.txt"),
    ],
)
def test_an_attachment_is_named_as_its_sender_named_it(type, parameter, name):
    attached = encoded(type, b"data", b"Content-Disposition: attachment; " + parameter)
    body = part("text/plain; charset=euc-kr", "Hello")
    assert opened(HEAD + multipart("mixed", body, attached)).members == {name: b"data"}


def test_attached_messages_keep_their_bytes_and_are_named_by_subject():
    inner = "Subject: Re: 견적\nFrom: b\n\n본문".encode()
    digest = multipart("digest", b"\n" + inner, encoded("message/rfc822", inner))
    assert opened(HEAD + digest).members == {"Re 견적.eml": inner, "Re 견적~2.eml": inner}


def test_a_picture_that_the_body_shows_is_a_region_and_any_other_is_a_member():
    png = picture()
    used, unused = (encoded("image/png", png, f"Content-ID: <{id}@x>") for id in ("one", "two"))
    related = multipart("related", part("text/html", "<img src='cid:one%40x'>"), used, unused)
    mail = opened(HEAD + multipart("alternative", part("text/plain", STUB), related))
    assert (mail.body, mail.pictures, mail.members) == ([], 1, {"attachment.png": png})


def ber(tag, *content):
    return bytes([tag, 0x80]) + b"".join(content) + b"\0\0"


def envelope(type, content):
    pieces = (bytes([4, len(each)]) + each for each in (content[:9], content[9:]))
    inside = ber(0x30, b"\6\1\1", ber(0xA0, ber(0x24, *pieces)))
    identifier = bytes.fromhex("06092a864886f70d0107") + bytes([type])
    data = ber(0x30, identifier, ber(0xA0, ber(0x30, b"\2\1\1", ber(0x31), inside, b"\4\1x")))
    return encoded("application/pkcs7-mime; name=smime.p7m", data)


def armour(kind, text):
    return f"-----BEGIN PGP {kind}-----\n{text}\n-----END PGP {kind}-----\n"


CLEAR_SIGNED = "-----BEGIN PGP SIGNED MESSAGE-----\nHash: SHA256\n\nSee the file.\n"


@pytest.mark.parametrize(
    "content",
    [
        multipart("signed", TEXT, encoded("application/pkcs7-signature; name=smime.p7s", b"x")),
        envelope(2, TEXT),
        part("text/plain", CLEAR_SIGNED + armour("SIGNATURE", "iQEz")),
    ],
)
def test_signed_mail_is_read_without_its_signature(content):
    mail = opened(HEAD + content)
    assert (mail.body, mail.members) == (["See the file."], {})


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (envelope(3, b"secret"), "S/MIME"),
        (multipart("encrypted", part("application/pgp-encrypted", "Version: 1"), TEXT), "PGP"),
        (part("text/plain", armour("MESSAGE", "hQEM")), "PGP"),
        (multipart("mixed", TEXT, encoded("application/x; name=message.rpmsg", b"x")), "DRM"),
    ],
)
def test_encrypted_mail_says_so(content, cause):
    with pytest.raises(DocumentError, match=cause) as refusal:
        opened(HEAD + content)
    assert refusal.value.code is Code.ENCRYPTED


def test_a_delivery_report_gives_its_status_and_the_returned_message():
    status = part("message/delivery-status", "Final-Recipient: rfc822;\n b@x\nStatus: 5.1.1\n")
    mail = opened(HEAD + multipart("report", TEXT, status, part("text/rfc822-headers", HEAD)))
    assert mail.body == ["See the file.", "Final-Recipient: rfc822; b@x\nStatus: 5.1.1"]
    assert list(mail.members) == ["Fares.eml"]


def test_an_invitation_gives_its_event_once():
    event = (
        "BEGIN:VCALENDAR\nBEGIN:VEVENT\nSUMMARY:Review\nDTSTART;TZID=Asia/Seoul:20260301T093000\n"
        "LOCATION:Room 1\\, 본\n 관\nATTENDEE;CN=Lee:mailto:b@x\nDESCRIPTION:See the file.\n"
        "END:VEVENT\nEND:VCALENDAR\n"
    )
    both = multipart("alternative", TEXT, part("text/calendar", event))
    mail = opened(HEAD + multipart("mixed", both, part("application/ics; name=a.ics", event)))
    details = "Start: 2026-03-01T09:30:00+09:00\nLocation: Room 1, 본관\nAttendees: Lee <b@x>"
    assert mail.body == [f"Event: Review\n{details}", "See the file."]
    assert opened(HEAD + part("text/calendar", event)).body == mail.body


def test_winmail_dat_gives_its_body_and_attachments():
    def attribute(level, name, value):
        return struct.pack("<BHHL", level, name, 0, len(value)) + value + b"\0\0"

    html = struct.pack("<LHHLL", 1, 0x102, 0x1013, 1, 20) + b"See the <b>file</b>."
    packed = b"\x78\x9f\x3e\x22\0\0" + attribute(1, 0x9007, struct.pack("<LL", 949, 0))
    packed += attribute(1, 0x9003, html) + attribute(2, 0x9002, b"")
    packed += attribute(2, 0x8010, "견적.pdf\0".encode("cp949")) + attribute(2, 0x800F, b"%PDF\0")
    whole, cut = (encoded("application/ms-tnef", data) for data in (packed, packed[:-4]))
    mail = opened(HEAD + multipart("mixed", TEXT, whole))
    assert (mail.body, mail.members) == (["See the file."], {"견적.pdf": b"%PDF\0"})
    assert mail.blocks[-1].runs
    assert opened(HEAD + multipart("mixed", TEXT, cut)).omitted.code is Code.DAMAGED


def test_a_message_that_is_cut_short_is_partial():
    whole = HEAD + multipart("mixed", TEXT, encoded("application/pdf", b"%PDF" * 100))
    mail = opened(whole[:-100])
    assert (mail.body, mail.omitted.code) == (["See the file."], Code.TRUNCATED)
    assert mail.members["attachment.pdf"].startswith(b"%PDF%PDF")


def test_a_file_that_is_no_mail_is_refused():
    with pytest.raises(DocumentError, match="not a mail message") as refusal:
        opened(b"Note: buy tickets\n\nFrom: the pier")
    assert refusal.value.code is Code.WRONG_FORMAT


def test_an_attachment_is_a_child_and_a_bad_one_fails_alone(read):
    good, bad = (encoded("application/pdf", data) for data in (pdf(["Low fares"]), b"nonsense"))
    mail = read(HEAD + multipart("mixed", TEXT, good, bad), "m.eml")
    assert (mail.status, mail.title) == ("ok", "Fares")
    assert [(child.relative_path, child.status) for child in mail.children] == [
        ("m.eml/attachment.pdf", "ok"),
        ("m.eml/attachment~2.pdf", "failed"),
    ]
