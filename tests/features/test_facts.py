import polars as pl
import pytest
from samples import dataset

from nextmove.data.dataset import Schema
from nextmove.data.message import MAIL_COLUMNS
from nextmove.data.read import stream_inputs
from nextmove.features.counting import named_facts

SCHEMA = Schema(MAIL_COLUMNS, ("ham", "spam"), "mail")


def facts(raw, block):
    (data,) = stream_inputs([raw.encode()], SCHEMA)
    return set(named_facts(data, block, None)["fact"])


FORGED = """Return-Path: <bounce@bulk.example.net>
Received: from localhost (localhost [127.0.0.1]) by home.example.org; Tue, 5 Jan 2027 10:00:00 +0000
Received: from mail.bank.example ([203.0.113.9])
\tby mx.example.org with SMTP; Tue, 5 Jan 2027 09:59:00 +0000
Received: from 198.51.100.7 (dsl-7.provider.co.uk [198.51.100.7]) by relay.example.net; 5 Jan 2027
Authentication-Results: mx.example.org; spf=softfail; dkim=none; dmarc=fail header.from=bank.com
DKIM-Signature: v=1; d=news.mailer.com; s=a
From: "a@b.org" <help@www.bank.com>
Reply-To: x@free.example.org
To: undisclosed-recipients:;
Cc: a@x.org, b@x.org
Message-ID: <123@bank.com>
List-Id: Offers <offers.example.net>
X-Mailer: Bulk Sender 3.1
Date: Tue, 5 Jan 2027 20:00:00 +0200

text"""


def test_routing_facts_are_read_off_the_headers():
    found = facts(FORGED, "routing")
    assert found >= {
        *("hops: 3 to 4", "relay network 203.0.113", "relay provider.co.uk", "a relay has no reverse name"),
        *(
            "a relay names itself by number",
            "SPF softfail",
            "DKIM none",
            "DMARC fail",
            "signed by mailer.com",
        ),
        *("From at bank.com", "Reply-To differs from From", "Return-Path differs from From"),
        *("Message-Id agrees with From", "recipients: 2 to 3", "recipients are undisclosed"),
        *("list offers.example.net", "mailer: bulk sender", "Date is over 3 hours after arrival"),
    }
    assert not any("127" in fact or "localhost" in fact for fact in found)


@pytest.mark.parametrize(
    "header",
    [
        *("X-Spam-Status: Yes,\n\tscore=9", "X-Keywords: ", "Status: RO", "X-Bogosity: Spam", "X-UID: 7"),
        *("X-Gmail-Labels: Spam", "X-Mozilla-Status: 0001", "X-Rspamd-Score: 12", "X-Nextmove-Verdict: spam"),
        *("X-MS-Exchange-Organization-SCL: 9", "Content-Length: 4", "Content-Transfer-Encoding: 8bit"),
    ],
)
def test_what_is_written_after_delivery_leaves_no_trace(header):
    marked = f"{header}\nSubject: ***SPAM*** [Spam?] hello\n{FORGED}"
    before, after = (
        next(stream_inputs([raw.encode()], SCHEMA)) for raw in (f"Subject: hello\n{FORGED}", marked)
    )
    assert after.frame.equals(before.frame)


HTML = """<html><body><table><font size=7 color="red">V<!-- x -->IAGRA NOW ONLY $5!!</font></table>
<span style="display: none">filler</span><img src="http://192.0.2.1:8080/a.gif">
<a href="http://evil.example.net/x"><b>www.bank.com</b></a></body></html>"""


def test_body_facts_of_a_message():
    raw = (
        "Subject: Привет\nContent-Type: multipart/mixed; boundary=b\n\n--b\nContent-Type: text/html\n\n"
        f'{HTML}\n--b\nContent-Type: application/zip; name="bill.pdf.exe"\n\nx\n--b--'
    )
    assert facts(raw, "body") >= {
        *("is HTML", "HTML has <table", "HTML hides text", "HTML splits a word with a comment"),
        *("HTML has large text", "links to a numeric address", "a link names a port", "links to example.net"),
        *("a link's text names another site than its target", "attachment of type application/zip"),
        *("attachment named *.exe", "body names a sum of money", "body repeats punctuation"),
        *("body has many words in capitals", "subject has Cyrillic script"),
    }


def test_a_plain_note_has_no_facts_and_any_text_column_can_have_them():
    honest = '<p><a href="https://www.bank.com/x">https://bank.com</a></p>'
    rows = dataset(pl.DataFrame({"text": ["See you at noon.", HTML, honest], "label": ["a", "b", "a"]}))
    found = named_facts(rows, "body", None)
    assert 0 not in found["row"]
    assert found.filter(pl.col("fact").str.contains("hides text|another site"))["row"].to_list() == [1, 1]


@pytest.mark.parametrize(
    "piece",
    ["<a href=http://a.b>", "<!--a", "a.", "m o ", "http://", "=?utf-8?q?", "\nReceived: from (", "[spam"],
)
def test_repeated_pieces_give_facts_and_no_error(piece):
    head = f"To: a@b.org\nSubject: {piece * 3000}\nContent-Type: text/html\n\n"
    assert "is HTML" in facts(head + piece * 3000, "body") and facts(head, "routing")


@pytest.mark.parametrize(
    ("header", "fact", "never"),
    [
        ("Authentication-Results: mx; arc=pass (i=1 spf=pass); spf=softfail", "SPF softfail", "SPF pass"),
        ("Received: from x (unknown [IPv6:2001:db8::1]) by y", "relay network 2001:db8", ""),
        ("Received: from [8.8.8.8] (unknown [203.0.113.5]) by y", "relay network 203", "relay network 8"),
        (
            "Received: from dsl.isp.net ([203.0.113.5]:44 helo=bank.com) by y",
            "relay isp.net",
            "a relay has no reverse name",
        ),
        ("From: a@shop.me.uk (help@bank.com)", "From at shop.me.uk", "From at bank.com"),
        ('To: "Recipient a@b.com" <a@b.com>', "recipients: 1", "recipients are undisclosed"),
        (
            "Date: 1 Jan 2020 10:00:00 GMT\nReceived: by y; 1 Jan 2027 10:00 +0000",
            "Date is over a day before arrival",
            "",
        ),
        ("X-Some-Appliance: hit\nX-Priority: 1", "has header x-priority", "has header x-some-appliance"),
    ],
)
def test_headers_as_servers_write_them(header, fact, never):
    found = facts(f"{header}\n\nx", "routing")
    assert fact in found and never not in found


@pytest.mark.parametrize(
    "subject",
    [
        "SPAM: Re: hi",
        "Re: [SPAM score 5.3] hi",
        "Re: ***SPAM(5.3)*** hi",
        "[Likely Spam] Re: hi",
        "Re: hi [BULK]",
    ],
)
def test_a_filters_tag_is_taken_out_of_the_subject(subject):
    (data,) = stream_inputs(
        [f"Subject: {own}\n\nx".encode() for own in (subject, "[Spambayes] on spam")], SCHEMA
    )
    assert data.frame["subject"].to_list() == ["Re: hi", "[Spambayes] on spam"]
