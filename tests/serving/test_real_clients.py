"""The programs that people will put in front of the server. `.ci/install-mail-clients` installs them."""

import json
import mailbox
import os
import re
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from servers import HAM, NEXTMOVE, SPAM, message

from nextmove.serving.pipe import filtered

MANUAL = (Path(__file__).parents[2] / "docs/mail-servers.md").read_text()
TRITON = """
import json, sys, numpy, tritonclient.http as triton
client, name = triton.InferenceServerClient(sys.argv[1]), "nextmove"
assert client.is_server_live() and client.is_server_ready() and client.is_model_ready(name)
assert client.get_server_metadata()["name"] == name and not client.is_model_ready("other")
(described,) = client.get_model_metadata(name)["inputs"]
tensor = triton.InferInput(described["name"], [2], described["datatype"])
messages = numpy.array(sys.argv[2:], object)
result = client.infer(name, [tensor.set_data_from_numpy(messages, binary_data=False)], request_id="7")
try:
    client.infer(name, [tensor.set_data_from_numpy(messages)])
except triton.InferenceServerException as error:
    print(json.dumps([*(result.as_numpy(one).tolist() for one in ("label", "probabilities")), str(error)]))
"""


def program(name):
    found = shutil.which(name, path=f"{os.environ['PATH']}:/usr/sbin")
    return found or pytest.skip(f"{name} is not installed; .ci/install-mail-clients installs it")


def recipe(title):
    """The manual's own words are what is tested."""
    return re.search(rf"## {title}\n.*?```\w*\n(.*?)```", MANUAL, re.DOTALL)[1]


def test_spamc(mail, mail_server):
    def spamc(raw, *flags):
        command = [program("spamc"), "-x", "-d", "127.0.0.1", "-p", str(mail_server.spamd_port), *flags]
        finished = subprocess.run(command, input=raw, capture_output=True)
        return finished.returncode, finished.stdout

    for raw in (SPAM, HAM, SPAM.replace(b"\n", b"\r\n"), SPAM + b"\xff\xfe filler\n" * 40_000):
        assert spamc(raw) == spamc(raw, "--headers") == (0, filtered(raw, mail[1]))
    assert (spamc(SPAM, "-c")[0], spamc(HAM, "-c")[0]) == (1, 0)
    assert spamc(SPAM, "-y") == (0, b"NEXTMOVE")
    assert b"probability=" in spamc(SPAM, "-r")[1] and spamc(HAM, "-r") == (0, b"")
    assert b"probability=" in spamc(HAM, "-R")[1] and spamc(b"", "-K")[0] == 0
    said = [spamc(message("told by spamc"), "-L", what) for what in ("spam", "spam", "ham", "forget")]
    assert [b"successfully" in text for _, text in said] == [True, False, True, True]
    assert spamc(SPAM + bytes(2_100_000), "-s", "9000000")[0] != 0


def test_exim(mail, mail_server):
    exim = program("exim4")
    if b"Content_Scanning" not in subprocess.run([exim, "-bV"], capture_output=True).stdout:
        pytest.skip("this Exim cannot scan content; install exim4-daemon-heavy")
    # Exim drops its privileges, so it cannot use a private folder.
    with tempfile.TemporaryDirectory() as folder:
        Path(folder).chmod(0o777)
        main = f"spool_directory = {folder}\nlog_file_path = {folder}/%slog\nprimary_hostname = example.com\n"
        main += "keep_environment =\nacl_smtp_rcpt = accept\n"
        own = recipe("Exim").replace("7830", str(mail_server.spamd_port))
        Path(folder, "exim.conf").write_text(main + own)
        replies = []
        for raw in (SPAM, HAM):
            opening = b"EHLO example.com\nMAIL FROM:<a@example.com>\nRCPT TO:<b@example.com>\nDATA\n"
            session = (opening + raw + b".\nQUIT\n").replace(b"\n", b"\r\n")
            command = [exim, "-C", f"{folder}/exim.conf", "-bh", "127.0.0.1"]
            replies.append(subprocess.run(command, input=session, capture_output=True).stdout)
    points = re.search(rb"score=(\S+)", filtered(SPAM, mail[1]))[1]
    assert b"550 This message scored %s spam points" % points in replies[0]
    assert b"250 OK id=" in replies[1]


@pytest.mark.parametrize("agent", ["procmail", "maildrop"])
def test_a_delivery_agent_files_spam_and_keeps_mail_that_the_filter_failed_on(mail, tmp_path, agent):
    def deliver(raw, workspace):
        ours = shlex.join([*NEXTMOVE, "filter", "-w", str(workspace)])
        text = recipe(agent).replace("/usr/local/bin/nextmove filter -w $HOME/nextmove-work", ours)
        known = [
            f'{name}="{os.environ[name]}"' for name in ("PYTHONPATH", "NUMBA_CACHE_DIR") if name in os.environ
        ]
        start = "\n".join([*known, f'HOME="{tmp_path}"', f'DEFAULT="{tmp_path}/Maildir/"', ""])
        (rules := tmp_path / "rules").write_text(start + text)
        rules.chmod(0o600)
        command = [program(agent), *["-m"] * (agent == "procmail"), rules]
        return subprocess.run(command, input=raw, cwd=tmp_path, capture_output=True).returncode

    inbox = mailbox.Maildir(tmp_path / "Maildir")
    junk = inbox.add_folder("Junk")
    assert [deliver(SPAM, mail[0]), deliver(HAM, mail[0]), deliver(HAM, tmp_path / "none")] == [0, 0, 75]
    for box, raw in ((junk, SPAM), (inbox, HAM)):
        assert [box.get_bytes(key).rstrip() for key in box.iterkeys()] == [filtered(raw, mail[1]).rstrip()]


def test_tritons_client(mail, mail_server):
    python = Path(os.environ.get("NEXTMOVE_TRITON_PYTHON", Path(sys.prefix, "triton/bin/python")))
    if not python.exists():
        pytest.skip("Triton's client is not installed; .ci/install-mail-clients installs it")
    said = subprocess.check_output([python, "-c", TRITON, f"127.0.0.1:{mail_server.port}", SPAM, HAM])
    labels, chances, refusal = json.loads(said)
    assert labels == ["spam", "ham"] and "binary_data=False" in refusal
    assert chances == [pytest.approx(row, rel=1e-12) for row in mail[1].predict_proba([SPAM, HAM])]
