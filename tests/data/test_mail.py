import base64
import math
import quopri

import pytest

from nextmove.data.mail import read_message

CZECH = "Příliš žluťoučký kůň\nFrom there it ran"
HEAD = b"From: =?utf-8?q?Zo=C3=AB?= <z@example.com>\nsubject: Hello\n"


def plain(body, charset="utf-8", encoding="8bit"):
    headers = f"Content-Type: text/plain; charset={charset}\nContent-Transfer-Encoding: {encoding}\n\n"
    return HEAD + headers.encode() + body + b"\n"


def multipart(kind, *parts):
    body = "".join(f"--b\n{part}\n" for part in parts)
    return HEAD + f"Content-Type: multipart/{kind}; boundary=b\n\n{body}--b--\n".encode()


@pytest.mark.parametrize(
    "raw",
    [
        plain(CZECH.encode()),
        plain(CZECH.encode()).replace(b"\n", b"\r\n"),
        plain(CZECH.encode()).rstrip(),
        plain(CZECH.encode("iso-8859-2"), "iso-8859-2"),
        plain(base64.encodebytes(CZECH.encode()), encoding="base64"),
        plain(quopri.encodestring(CZECH.encode()), encoding="quoted-printable"),
        plain(CZECH.encode(), "us-ascii"),
        plain(CZECH.encode(), "no-such-charset"),
        HEAD + b"\n" + CZECH.encode(),
        b"From z@example.com Mon Jan  1 00:00:00 2024\n" + plain(CZECH.replace("From", ">From").encode()),
    ],
)
def test_one_message_in_many_forms(raw):
    message = read_message(raw)
    assert (message.subject, message.sender) == ("Hello", "Zoë <z@example.com>")
    assert (message.body.splitlines(), message.malformed) == (CZECH.splitlines(), "no")


@pytest.mark.parametrize(
    "header",
    [
        b"Content-Type: text/plain; name*",
        b"To: (c):",
        b'To: "',
        b"Message-ID: <[a@b.com]>",
        b"From: =?utf-8?q?=0A?= <a@example.com>",
        b"Subject: caf\xe9",
        b"Content-Type: text/plain; charset=unheard-of",
        b"Content-Type: text/plain; charset=hex",
        b"Date: 99 Jan 99999999999 10:00:00 +9999999",
    ],
)
def test_bad_headers_still_give_the_body(header):
    assert read_message(header + b"\n\nthe body\n").body.strip() == "the body"


@pytest.mark.parametrize("encoding", ["utf-8", "latin-1"])
def test_a_raw_eight_bit_subject(encoding):
    assert read_message("Subject: café\n\nx".encode(encoding)).subject == "café"


HTML = (
    "Content-Type: text/html\n\n<style>p {}</style><P>V<b>ia</b>gra</P><div>a &amp; b<br>c</div>"
    '<script>x()</script><a href="http://example.com/a">go</a><img src="cid:1">'
)


def test_html_is_reduced_to_text_and_kept_as_source():
    message = read_message(multipart("alternative", "Content-Type: text/plain\n\n ", HTML))
    assert (message.body, message.html) == ("Viagra\na & b\nc\ngo", HTML.partition("\n\n")[2])


def test_a_plain_alternative_is_preferred_but_the_html_is_kept():
    message = read_message(multipart("alternative", HTML, "Content-Type: text/plain\n\n" + "words" * 50))
    assert (message.body, message.html) == ("words" * 50, HTML.partition("\n\n")[2])


def test_deeply_nested_html_keeps_its_text():
    assert read_message(HEAD + b"Content-Type: text/html\n\n" + b"<div>" * 12_000 + b"deep").body == "deep"


def test_attached_text_and_forwarded_messages_are_part_of_the_body():
    raw = multipart(
        "mixed",
        "\nfirst",
        "Content-Type: text/plain\nContent-Disposition: attachment\n\nsecond",
        "Content-Type: image/png\n\nnot text",
        "Content-Type: message/rfc822\n\nSubject: third\n\nfourth",
    )
    assert read_message(raw).body.split() == ["first", "second", "third", "fourth"]


@pytest.mark.parametrize(
    "raw",
    [
        plain(base64.encodebytes(b"raw words") + b"-- \nlist footer!", encoding="base64"),
        HEAD + b"Content-Type: multipart/mixed; boundary=absent\n\nraw words\n",
        b"just raw words, and no header",
    ],
)
def test_a_broken_message_is_read_from_its_raw_text(raw):
    message = read_message(raw)
    assert "raw words" in message.body
    assert message.malformed == "yes"


def test_arrival_time_prefers_the_receivers_clock():
    received = (
        b"Received: by b;\n Thu, 1 Jan 1970 02:00:01 +0200 (EET)\nReceived: by a; 5 Jan 1970 00:00:00 GMT\n"
    )
    envelope = b"From a@example.com Thu Jan  1 00:00:02 1970\n"
    rest = b"Date: Thu, 1 Jan 1970 00:00:03 +0000\n\nx"
    assert [read_message(raw).time for raw in (envelope + received + rest, envelope + rest, rest)] == [
        1,
        2,
        3,
    ]
    assert math.isnan(read_message(HEAD + b"\nx").time)


def test_a_flood_of_encoded_words_is_not_decoded():
    message = read_message(b"Subject: " + b"=?utf-8?q?" * 30_000 + b"\n\nwords")
    assert (message.body, message.malformed) == ("words\n", "yes")


def test_a_raw_byte_in_an_encoded_word_is_kept():
    assert read_message(b"Subject: =?iso-8859-1?Q?Fr\xf6sche?=\n\nx").subject == "Frösche"


def test_a_stand_in_plain_part_does_not_hide_the_html():
    assert (
        "Viagra"
        in read_message(multipart("alternative", "Content-Type: text/plain\n\nSee online", HTML)).body
    )


def test_a_raw_subject_is_in_the_charset_of_the_text():
    raw = "Subject: Привет\nContent-Type: text/plain; charset=koi8-r\n\nмир".encode("koi8-r")
    assert read_message(raw).subject == "Привет"


def test_a_filters_report_is_unwrapped():
    original = "From: a@example.net\nSubject: offer\n\nbuy now"
    report = multipart(
        "mixed",
        "\nSpam detection software",
        f"Content-Type: message/rfc822; x-spam-type=original\n\n{original}",
    )
    assert read_message(b"To: b\nX-Spam-Flag: YES\n" + report, unwrap=True) == read_message(original.encode())
    assert "detection" in read_message(report, unwrap=True).body
