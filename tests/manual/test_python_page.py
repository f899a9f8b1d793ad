import subprocess
import sys
from pathlib import Path

import pytest
from manual_pages import ROOT, blocks, prose

import nextmove

TYPED_USE = """
import nextmove

result = nextmove.run("mail/", min_recall=0.9)
reveal_type(result.metric.value)
reveal_type(nextmove.load("spam.nextmove").classes)
nextmove.run("mail/", min_recall="high")
nextmove.lode
"""


@pytest.mark.parametrize(
    ("page", "leaves"), [("docs/python.md", "best.nextmove"), ("README.md", "nextmove-work")]
)
def test_the_examples_run(cli, page, leaves):
    assert cli("demo", "-o", "data").code == 0
    exec("\n".join(blocks(page, "python")), {})
    assert Path(leaves).exists()


def test_the_page_names_all_that_the_package_exports():
    assert [name for name in nextmove.__all__ if f"{name}`" not in prose("docs/python.md")] == []


def test_a_users_type_checker_sees_real_types(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "use.py").write_text(TYPED_USE)
    # From the checkout, to share the cache of its own check.
    command = [sys.executable, "-m", "mypy", tmp_path / "use.py"]
    said = subprocess.run(command, cwd=ROOT, capture_output=True, text=True).stdout.replace("builtins.", "")
    for wanted in ('"float | None"', '"tuple[str, ...]"', '"min_recall" to "run"', 'no attribute "lode"'):
        assert wanted in said
