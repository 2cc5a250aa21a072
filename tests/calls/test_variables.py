"""A variable that the project's code lacks gets its value from the project's own sample file."""

from arena.calls.variables import Variables
from arena.model import Evidence, Raised
from arena.worker.drive.stand_ins import MARK

SAMPLE = """
export APP_REGION="north west"  # quoted
APP_URL=https://<your host>/v1
APP_TEAM= # fill this in
"""


def test_a_sample_counts_unless_it_is_a_placeholder(tmp_path):
    (tmp_path / ".env.example").write_text(SAMPLE)
    variables = Variables(tmp_path, ())
    raised = Raised("RuntimeError", "set APP_REGION, APP_URL and APP_TEAM", "")
    assert variables.learn_from(Evidence(exception=raised), is_an_import=False)
    wanted = {"APP_REGION": "north west", "APP_URL": f"https://{MARK}.test", "APP_TEAM": MARK}
    assert variables.use_for("app") == wanted


def test_an_address_with_a_placeholder_keeps_its_scheme(tmp_path):
    (tmp_path / ".env.example").write_text("DB_URL=postgresql+psycopg://<user>@<host>:<port>/app")
    variables = Variables(tmp_path, ())
    variables.learn_from(Evidence(exception=Raised("KeyError", "'DB_URL'", "")), is_an_import=False)
    assert variables.use_for("app") == {"DB_URL": f"postgresql+psycopg://{MARK}.test"}
