import pytest

from arcadeq.cli import campaign as command
from arcadeq.cli.report import report
from arcadeq.errors import ArcadeqError
from arcadeq.runs.folder import RunFolder
from arcadeq.runs.progress import Progress
from arcadeq.studies.campaign import FILE, Campaign, Row
from made_runs import made_campaign, make_run


def campaign(folder, *stages, **options):
    command.campaign(list(stages), folder, **{"steps": "200", "eval_episodes": 1} | options)
    return Campaign.read(folder).rows


def test_stages_stop_at_the_target_or_the_budget_and_rows_are_kept(tmp_path, monkeypatch, capsys):
    monkeypatch.setattr(command, "ROUND_STEPS", 100)
    rows = campaign(tmp_path, "1-4", "1-3", target=0, carry=True)
    assert [(stage, row.steps) for stage, row in rows.items()] == [("1-3", 100), ("1-4", 100)]
    assert RunFolder(tmp_path / "1-4").settings().run.start_from == str(tmp_path / "1-3")
    assert "| 1-4   | 100 " in capsys.readouterr().out

    assert campaign(tmp_path, "1-4", carry=True)["1-4"].steps == 200
    assert len(RunFolder(tmp_path / "1-4").manifest().starts) == 2

    (elsewhere := tmp_path / "elsewhere").mkdir()
    (elsewhere / FILE).write_bytes((tmp_path / FILE).read_bytes())
    assert campaign(elsewhere, "1-4", carry=True) == Campaign.read(tmp_path).rows
    assert not (elsewhere / "1-4").exists()
    with pytest.raises(ArcadeqError, match=r"learner\.discount = 0\.95, not 0\.9"):
        campaign(elsewhere, "1-1", carry=True, assignments=["learner.discount=0.9"])


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"steps": "0"}, "--steps of 1 or more"),
        ({"assignments": ["run.minutes=3"]}, "takes no run.minutes"),
        ({"assignments": ["learner.discont=0.9"]}, "Did you mean"),
        ({"start_from": "absent"}, "no run at"),
    ],
)
def test_bad_input_makes_nothing(tmp_path, options, message):
    with pytest.raises(ArcadeqError, match=message):
        campaign(tmp_path / "new", "1-1", **options)
    assert not (tmp_path / "new").exists()


def test_a_run_or_a_damaged_table_is_left_alone(tmp_path):
    with pytest.raises(ArcadeqError, match="is a run"):
        campaign(make_run(tmp_path / "run"), "1-1")
    (tmp_path / FILE).write_text('{"settings": {}, "rows": {"1-1": {}}}')
    with pytest.raises(ArcadeqError, match=r"damaged: rows\.1-1\.steps"):
        campaign(tmp_path, "1-1")


def test_a_row_holds_the_first_win_and_the_commonest_failure():
    ends = [("death", 290), ("flag", 3161), ("stall", 300), ("death", 310), ("flag", 3161)]
    episodes = [
        {"ending": ending, "x_pos": x, "cleared": ending == "flag", "buttons": [128, number]}
        for number, (ending, x) in enumerate(ends)
    ]
    row = Row.of(Progress(steps=7), 1, {"episodes": episodes})
    assert (row.clear_rate, row.buttons, row.worst_spot) == (0.4, "8001", "2 death near x = 300")


def test_the_report_has_a_grid_of_all_stages(tmp_path):
    report([made_campaign(tmp_path / "all", {"1-1": 97, "4-4": 0})], tmp_path / "page.html")
    page = (tmp_path / "page.html").read_text()
    assert page.count("not trained") == 30
    assert "<span>1-1</span><b>97%</b>" in page
    assert "2 trained, 1 cleared at least once, and 1 at 80% or better" in page
