from pathlib import Path

from swarmtrack.run import emulate, terminal
from swarmtrack.site import load_site


def test_a_real_radio_leads_with_days_and_leaves_out_the_papers_figures():
    few = {"period_s": 10, "sensor.driver.tags": [101, 102], "target.duration_s": 100, "nodes.count": 6}
    run = emulate(load_site("herd", few | {"nodes.field_m": [900, 900], "nodes.sink_m": [450, 450]}))
    days = run.summary["batteries"]["life_days"]
    node = min(days.keys() - {"101", "102"}, key=days.get)
    lives = run.summary["batteries"]["shortest_lives"]
    assert days[str(lives["node"]["id"])] == days[node] and lives["tag"]["name"] in ("Alma", "Bella")
    text = terminal.describe(run.summary, Path(), terminal.place_of(run.layout))
    assert [line.split()[0] for line in text.splitlines()[1:4]] == ["nodes", "tags", "track"]
    assert f"tag {lives['tag']['name']} runs out first" in text and "47.6040° N" in text
    assert "first-order" not in text and "GOSPA" not in text
    assert terminal.key_figures(run.summary).startswith("Nodes last ")


def test_the_papers_radio_claims_no_days(small_site):
    text = terminal.describe(emulate(load_site(small_site)).summary, Path())
    assert "first-order" in text and "days" not in text
