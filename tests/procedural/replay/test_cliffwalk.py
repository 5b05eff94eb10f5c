import re
import subprocess
import sys
from pathlib import Path

EXAMPLE = Path(__file__).parents[3] / "examples" / "blind_cliffwalk.py"


def test_over_ten_seeds_prioritised_replay_converges_in_far_fewer_updates():
    printed = subprocess.check_output([sys.executable, EXAMPLE, "6", "10"], text=True)
    uniform, prioritised = ([*map(int, re.findall(r"\d+", line))] for line in printed.splitlines())
    (uniform_median, uniform_best, _), (prioritised_median, _, prioritised_worst) = uniform, prioritised
    assert prioritised_worst < uniform_best
    assert 2 * prioritised_median < uniform_median
