import json
import subprocess
import sys

from tests.conftest import SHARED, needs_shared
from tests.helpers import COMMAND


@needs_shared
def test_nine_in_ten_check_points_are_exactly_right():
    causes = SHARED / "causes"
    score = [sys.executable, causes / "score.py", "--data", causes / "data", "--command", " ".join(COMMAND), "--json"]
    assert json.loads(subprocess.run(score, capture_output=True, check=True).stdout)["exact"] >= 0.9
