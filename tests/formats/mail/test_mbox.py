import io
import re

import pytest
from msgspec.structs import replace

from pagemill.config import Limits
from pagemill.errors import Code, DocumentError
from pagemill.formats.mail import mbox
from tests.formats.mail.messages import OPTIONS, members_of, opened

SEPARATOR = b"From a@example.com Sun Mar  1 09:30:00 2026\n"


def message(subject, body="Hello", extra=""):
    return f"Subject: {subject}\nDate: 1 Mar 2026 09:30 +0900\n{extra}\n{body}\n".encode()


def mailbox(*messages, separator=SEPARATOR):
    return b"\n".join(separator + each for each in messages)


def members(data, options=OPTIONS):
    return members_of(mbox.MboxReader(io.BytesIO(data), options))


def test_a_message_keeps_its_name_and_bytes_when_others_come_and_go():
    own = message("Re: 견적/" + "가" * 99, extra="Message-ID: <1@x>\n")
    twin = own.replace(b"<1@x>", b"<2@x>")
    ((name, data),) = members(mailbox(own)).items()
    assert re.fullmatch(r"2026-03-01 Re 견적 가{30} [0-9a-f]{8}\.eml", name)
    assert members(mailbox(twin, own, message("Later")))[name] == data == own


def test_a_from_line_in_a_body_is_unescaped_and_splits_nothing():
    body = (
        "%sFrom here\n\nFrom 9:30 on\nNote: rain\n\n"
        "From 1f2e Mon Sep 17 00:00:00 2001\nFrom: Lee <b@x>"
    )
    assert list(members(mailbox(message("a", body % ">"))).values()) == [message("a", body % "")]


@pytest.mark.parametrize(
    "separator", [SEPARATOR, b"From - Sun Mar 01 09:30:00 2026\r\n", b"From \r\n"]
)
def test_messages_are_found_wherever_a_block_ends(monkeypatch, separator):
    monkeypatch.setattr(mbox, "BLOCK_BYTES", 37)
    monkeypatch.setattr(mbox, "HEAD_BYTES", 128)
    messages = [message(n, "x" * (n + 1)) for n in range(60)]
    data = b"\xef\xbb\xbf" + mailbox(*messages, separator=separator)
    assert list(members(data).values()) == messages


def test_a_message_that_was_deleted_in_thunderbird_is_left_out():
    kept, deleted = (message("a", extra=f"X-Mozilla-Status: {n}\n") for n in ("0001", "0009"))
    assert list(members(mailbox(deleted, kept)).values()) == [kept]


def test_one_message_is_a_mailbox_and_a_mailbox_named_as_one_message_says_so():
    assert list(members(message("a")).values()) == [message("a")]
    mail = opened(mailbox(message("a"), message("b")))
    assert (mail.body, "name it .mbox" in mail.omitted.message) == (["Hello"], True)


def test_what_is_no_mailbox_or_has_too_many_messages_is_refused():
    few = replace(OPTIONS, limits=Limits(parts=1))
    for data, code in (
        (b"Hello", Code.WRONG_FORMAT),
        (mailbox(*map(message, "ab")), Code.TOO_LARGE),
    ):
        with pytest.raises(DocumentError) as refusal:
            members(data, few)
        assert refusal.value.code is code


def test_the_messages_are_children(read):
    document = read(mailbox(message("a"), message("b")), "inbox.mbox")
    assert (document.status, [child.title for child in document.children]) == ("ok", ["a", "b"])
