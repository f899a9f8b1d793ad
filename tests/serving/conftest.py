import pytest
from samples import messages, tickets
from servers import message, serving

import nextmove
from nextmove.loop.promote import promote


@pytest.fixture(scope="session")
def mail(tmp_path_factory):
    """A workspace with a live spam filter, whose threshold is not one half."""
    folder = tmp_path_factory.mktemp("mail")
    for at, (text, label) in enumerate(messages().rows()):
        (folder / "box" / label).mkdir(parents=True, exist_ok=True)
        (folder / "box" / label / f"{at}.eml").write_bytes(message(text))
    run = nextmove.run(folder / "box", workspace=folder / "work", learner="linear", threshold=0.3)
    assert promote(workspace=folder / "work").promoted
    return folder / "work", run.model


@pytest.fixture(scope="session")
def mail_server(mail):
    limits = ("--max-bytes", 2_000_000, "--timeout", 1)
    with serving("-w", mail[0], "--spamd-port", 0, "--feedback", "--allow", "127.0.0.1", *limits) as server:
        yield server
        assert "Traceback" not in server.errors()


@pytest.fixture(scope="session")
def table(tmp_path_factory):
    workspace = tmp_path_factory.mktemp("table") / "work"
    run = nextmove.run(tickets(), workspace=workspace, learner="linear")
    assert promote(workspace=workspace).promoted
    return workspace, run.model


@pytest.fixture(scope="session")
def table_server(table):
    with serving("-w", table[0], "--max-bytes", 1_000_000, "--timeout", 1) as server:
        yield server
        assert "Traceback" not in server.errors()
