from pathlib import Path


def test_demo_can_write_only_its_data_and_replaces_nothing(cli):
    written = cli("demo", "disease", "-o", "data", "--json").json
    assert written == {"disease": {"training": "data/patients.csv", "fresh": "data/new-patients.csv"}}
    assert sorted(path.name for path in Path().rglob("*")) == ["data", "new-patients.csv", "patients.csv"]
    Path("data/patients.csv").write_text("mine")
    assert cli("demo", "disease", "-o", "data").code == 2
    assert Path("data/patients.csv").read_text() == "mine"
