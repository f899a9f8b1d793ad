import subprocess
import sys

from samples import messages, patients

SCRIPT = """
import sys, nextmove
for name in sys.argv[1:]:
    print(nextmove.run(name, workspace=None).model.predict_proba(name).sum(axis=0))
print("numba.np.arraymath" in sys.modules)
"""


def test_kept_kernels_run_without_the_compiler(tmp_path):
    """It leans on Numba's insides, so a release of Numba that changes them must fail here."""
    messages().write_csv(tmp_path / "texts.csv")
    patients().write_csv(tmp_path / "table.csv")
    command = [sys.executable, "-c", SCRIPT, "texts.csv", "table.csv"]
    first, second = (subprocess.check_output(command, cwd=tmp_path, text=True).splitlines() for _ in range(2))
    assert second == [*first[:-1], "False"]
