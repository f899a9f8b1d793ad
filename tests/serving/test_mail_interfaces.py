import asyncio
import base64
import email
import re
import subprocess
import zlib
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st
from servers import HAM, NEXTMOVE, SPAM, exchange, message

from nextmove.base.errors import InputError
from nextmove.data.mail import read_message
from nextmove.data.read import read_labelled
from nextmove.metrics.decision import Threshold
from nextmove.serving.counters import Counters
from nextmove.serving.pipe import filtered
from nextmove.serving.service import Service, first_served
from nextmove.serving.settings import Settings
from nextmove.serving.spamd import Spamd
from nextmove.serving.stamping import Scale, Verdict, stamped
from nextmove.workspace.feedback import all_lessons
from nextmove.workspace.workspace import Workspace

OURS = re.compile(rb"X-Spam-(Flag|Status|Level|Checker-Version): [ -~]*\r?\n")
ODD_HEADERS = [
    b"Content-Type: text/plain; name*",
    b"To: (c):",
    b'To: "',
    b"Message-ID: <[a@b.com]>",
    b"From: =?utf-8?q?=0A?= <a@example.com>",
    b"Subject: caf\xe9",
    b"Content-Type: text/plain; charset=no-such",
]


def probability(text):
    return float(re.search(rb"probability=([\d.]+)", text)[1])


@pytest.mark.parametrize(
    "raw", [SPAM, SPAM.replace(b"\n", b"\r\n"), SPAM.rstrip()], ids=["LF", "CRLF", "none"]
)
def test_one_message_has_one_score_through_every_interface(mail, mail_server, cli, tmp_path, raw):
    workspace, model = mail
    expected = model.predict_proba([SPAM])[0, 1]
    assert mail_server.chances(raw, "spam", content_type="message/rfc822") == [expected]
    for data, parameters in (
        (raw.decode(), {}),
        (base64.b64encode(raw).decode(), {"content_type": "base64"}),
    ):
        tensor = {
            "name": "message",
            "shape": [1],
            "datatype": "BYTES",
            "data": [data],
            "parameters": parameters,
        }
        outputs = mail_server.ask("/v2/models/nextmove/infer", {"inputs": [tensor]})[1]["outputs"]
        assert outputs[1]["data"][1] == expected
    (tmp_path / "one.eml").write_bytes(raw)
    line = cli("predict", "one.eml", "-w", workspace).out.splitlines()[1]
    assert float(line.split(",")[3]) == expected
    stamped_by_spamd = mail_server.spamd("PROCESS", raw).partition(b"\r\n\r\n")[2]
    assert stamped_by_spamd == filtered(raw, model)
    assert probability(stamped_by_spamd) == pytest.approx(expected, abs=1e-6)


def test_a_bare_text_is_scored_as_the_library_scores_it(mail, mail_server):
    expected = mail[1].predict_proba(["café jackpot"])[:, 1].tolist()
    assert mail_server.chances({"rows": [{"text": "café jackpot"}]}, "spam") == expected
    assert (
        mail_server.chances(b"caf\xe9 jackpot", "spam", content_type="text/plain; charset=cp1252") == expected
    )


@pytest.mark.parametrize("header", ODD_HEADERS)
def test_a_malformed_message_gets_a_verdict_and_passes_intact(mail, header):
    raw = header + b"\n\nbody \xff\x00\n"
    said = filtered(raw, mail[1])
    assert said.startswith(b"X-Spam-") and OURS.sub(b"", said) == raw


@given(
    st.lists(st.sampled_from([b"\n", b"\r\n", b"\r", b" ", b"From ", b"A: b", b"\0\xff", b":"])).map(b"".join)
)
def test_any_bytes_pass_through(raw):
    assert OURS.sub(b"", b"".join(stamped(raw, Verdict(True, 7.0, 0.9)))) == raw


@pytest.mark.parametrize("ending", [b"\n", b"\r\n"])
def test_verdicts_that_arrived_are_replaced_and_are_not_scored(mail, ending):
    envelope, forged = b"From a@example.com Mon Jan  1 00:00:00 2024\n", b"x-spam-status : No,\n\tscore=-9\n"
    body = b"X-Spam-Flag: NO\n"
    honest = (envelope + SPAM + body).replace(b"\n", ending)
    raw = (envelope + forged + SPAM.replace(b"To:", b"X-Spam-Flag: NO\nTo:") + body).replace(b"\n", ending)
    said = filtered(raw, mail[1])
    assert said == filtered(honest, mail[1]) == filtered(said, mail[1])
    assert said.startswith(envelope.replace(b"\n", ending)) and said.endswith(body.replace(b"\n", ending))
    assert said.count(b"\n") == said.count(ending)
    assert email.message_from_bytes(said).get_all("X-Spam-Flag") == ["YES"]


@given(st.floats(0, 1), st.floats(0, 1), st.sampled_from([0, 1]), st.sampled_from([0, 1e-9, -1e-9, None]))
def test_five_points_is_exactly_the_threshold_whichever_class_is_positive(mail, bar, chance, positive, near):
    chance = chance if near is None else min(max(bar + near, 0), 1)
    scale = Scale(replace(mail[1].parts, decision=Threshold(positive, bar)), None)
    label = positive if chance >= bar else 1 - positive
    verdict = scale.verdict(label, [1 - chance, chance] if positive else [chance, 1 - chance])
    assert verdict.is_spam == (label == 1) == (float(f"{verdict.points:.1f}") >= 5)


def test_the_class_that_is_spam_is_never_guessed(mail):
    parts = replace(mail[1].parts, schema=replace(mail[1].parts.schema, classes=("a", "b")))
    with pytest.raises(InputError, match="--spam CLASS"):
        Scale(parts, None)
    assert Scale(parts, "A").spam == 0


def test_filter_fails_with_75_and_no_output(mail, table, tmp_path):
    def run(workspace, raw=SPAM, stdout=subprocess.PIPE):
        return subprocess.run(
            [*NEXTMOVE, "filter", "-w", workspace], input=raw, stdout=stdout, stderr=subprocess.PIPE
        )

    with open("/dev/full", "wb") as full, ThreadPoolExecutor(2) as pool:  # noqa: PTH123
        cases = [(tmp_path,), (table[0],), (mail[0], b""), (mail[0], SPAM, full)]
        for finished in pool.map(lambda case: run(*case), cases):
            assert finished.returncode == 75 and not finished.stdout
            assert finished.stderr.startswith(b"Error: ") and b"Traceback" not in finished.stderr


def test_each_verb_has_its_reply(mail_server):
    ask, ok = mail_server.spamd, b"SPAMD/1.1 0 EX_OK\r\n"
    assert re.fullmatch(ok + rb"Spam: True ; \d+\.\d / 5\.0\r\n\r\n", ask("CHECK", SPAM))
    assert re.fullmatch(ok + rb"Spam: False ; -?\d+\.\d / 5\.0\r\n\r\n", ask("CHECK", HAM))
    assert ask("CHECK", zlib.compress(SPAM), "Compress: zlib") == ask("CHECK", SPAM)
    assert exchange(mail_server.spamd_port, b"CHECK SPAMC/1.2\r\n\r\n" + SPAM) == ask("CHECK", SPAM)
    for verb in ("SYMBOLS", "REPORT", "REPORT_IFSPAM", "PROCESS", "HEADERS"):
        head, _, body = ask(verb, HAM).partition(b"\r\n\r\n")
        assert head.startswith(ok + b"Content-length: %d\r\nSpam: False" % len(body))
        assert bool(body) == (verb != "REPORT_IFSPAM")
    assert ask("REPORT", SPAM, version="1.2").startswith(ok + b"Spam: True")
    assert exchange(mail_server.spamd_port, b"PING SPAMC/1.5\r\n\r\n") == b"SPAMD/1.5 0 PONG\r\n"


def test_a_bad_spamd_request_gets_one_line_and_the_server_goes_on(mail_server):
    head, bomb = b"CHECK SPAMC/1.5\r\n", zlib.compress(bytes(50_000_000))
    sent = [
        (b"GET / HTTP/1.1\r\n\r\n", True, 76),
        (b"EAT SPAMC/1.5\r\n\r\n", True, 76),
        (b"x" * 100_000, False, 76),
        (head + b"A: b\r\n" * 10_000, False, 76),
        (head + b"Content-length: -4\r\n\r\n", True, 76),
        (head + b"Content-length: 0\r\n\r\n", True, 76),
        (head + b"Content-length: 90\r\n\r\nshort", True, 76),
        (head + b"Content-length: 90\r\n\r\nstalls", False, 76),
        (b"", False, 76),
        (head + b"Compress: zlib\r\n\r\nnot zlib", True, 76),
        (b"TELL SPAMC/1.5\r\nSet: local\r\n\r\n" + SPAM, True, 76),
        (head + b"Content-length: 2000001\r\n\r\n", False, 65),
        (head + b"\r\n" + bytes(2_500_000), True, 65),
        (head + b"Compress: zlib\r\n\r\n" + bomb, True, 65),
    ]
    with ThreadPoolExecutor(len(sent)) as pool:
        replies = list(pool.map(lambda case: exchange(mail_server.spamd_port, *case[:2]), sent))
    assert [int(re.fullmatch(rb"SPAMD/1\.0 (\d+) [ -~]+\r\n", one)[1]) for one in replies] == [
        c[2] for c in sent
    ]
    assert b"Spam: True" in mail_server.spamd("CHECK", SPAM)


def test_a_compressed_message_counts_against_the_servers_memory_at_its_full_size(mail, monkeypatch):
    monkeypatch.setattr("nextmove.serving.service.MOST_WAITING_BYTES", 10_000)
    settings = Settings(str(mail[0]), spamd_port=0, log_days=0)
    spamd = Spamd(Service(settings, first_served(settings), Counters(1)))

    async def status(padding):
        request = b"CHECK SPAMC/1.5\r\nCompress: zlib\r\n\r\n" + zlib.compress(SPAM + b" " * padding)
        async with await asyncio.start_server(spamd.converse, "127.0.0.1", 0) as server:
            reply = await asyncio.to_thread(exchange, server.sockets[0].getsockname()[1], request)
        return int(reply.split()[1])

    assert [asyncio.run(status(padding)) for padding in (9000, 11_000, 9000, 11_000)] == [0, 75, 0, 75]


def test_spamd_answers_only_allowed_addresses(mail_server):
    try:
        reply = exchange(mail_server.spamd_port, b"PING SPAMC/1.5\r\n\r\n", source="127.0.0.2")
    except OSError:
        pytest.skip("this system has only one loopback address")
    assert reply.startswith(b"SPAMD/1.0 77 ")


def test_one_message_counts_once_by_whichever_way_it_is_taught(mail, mail_server, cli, tmp_path):
    raw, store = message("taught three ways"), Workspace(mail[0])

    def labels():
        return [lesson.label for lesson in all_lessons(store) if "taught three" in lesson.row]

    assert b"DidSet: local" in mail_server.spamd("TELL", raw, "Message-class: spam", "Set: local")
    delivered = b"Received: by example.com\r\n" + filtered(raw, mail[1]).replace(b"\n", b"\r\n")
    assert (
        mail_server.ask("/feedback?label=Spam", delivered, content_type="message/rfc822")[1]["repeated"] == 1
    )
    assert labels() == ["spam"]
    (tmp_path / "one.eml").write_bytes(delivered)
    assert cli("learn", "one.eml", "--as", "ham", "-w", mail[0], "--json").json["corrected"] == 1
    for path in ("/feedback?label=eggs", "/feedback"):
        assert mail_server.ask(path, raw, content_type="message/rfc822")[0] == 400
    assert mail_server.ask("/feedback", {"rows": [{"text": "x"}], "labels": [None]})[0] == 400
    assert labels() == ["ham"]
    assert b"DidRemove: local" in mail_server.spamd("TELL", raw, "Remove: local")
    assert labels() == [] and b"taught three" not in (mail[0] / "notes.sqlite").read_bytes()


def test_a_report_is_scored_whole_and_learned_as_its_original(mail, mail_server, cli, tmp_path):
    (workspace, model), original = mail, message("wrapped up")
    report = (
        b"Subject: hello\nContent-Type: multipart/mixed; boundary=b\n\n--b\n\njackpot jackpot\n--b\n"
        b"Content-Type: message/rfc822; x-spam-type=original\n\n" + original + b"\n--b--\n"
    )
    raw = b"To: b@example.com\nX-Spam-Flag: YES\n" + report
    whole, inner = model.predict_proba([b"To: b@example.com\n" + report, original])[:, 1]
    (path := tmp_path / "box/ham/one.eml").parent.mkdir(parents=True)
    path.write_bytes(raw)
    scores = [
        model.predict_proba([raw])[0, 1],
        *mail_server.chances(raw, "spam", content_type="message/rfc822"),
        float(cli("predict", path, "-w", workspace).out.splitlines()[1].split(",")[3]),
        probability(filtered(raw, model)),
        probability(mail_server.spamd("PROCESS", raw)),
    ]
    assert scores == pytest.approx([whole] * 5, abs=1e-6) and whole > inner + 0.01
    assert read_labelled(tmp_path / "box", model.parts.schema).frame["body"].to_list() == ["wrapped up"]
    assert cli("learn", tmp_path / "box", "-w", workspace, "--json").json["new"] == 1
    for same in (raw, original):
        assert mail_server.ask("/feedback?label=ham", same, content_type="message/rfc822")[1]["repeated"] == 1


@pytest.mark.parametrize("blank", [b"\n\n", b"\n\r\n", b"\r\n\n", b"\r\n\r\n"])
def test_what_is_read_as_body_is_never_removed(blank):
    body = b"X-Spam-Flag: quoted in body\nmore\n\nend\n"
    raw = b"Subject: a" + blank + body
    head, rest = stamped(raw, Verdict(True, 7.0, 0.9))
    assert "quoted in body" in read_message(raw).body and (head + rest).endswith(raw)
    assert rest == (b"end\n" if blank == b"\n\r\n" else body)
