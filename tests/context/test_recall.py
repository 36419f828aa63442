import json
from statistics import mean

import pytest

from tests.benchmarks.locomo import recalls


@pytest.mark.sqlite_only  # Ranking is the same on both engines.
@pytest.mark.parametrize("speakers", [True, False])
def test_the_top_ten_claims_cite_most_of_the_answering_turns_of_locomo(owner, real_data, speakers):
    samples = json.loads((real_data / "locomo.json").read_text("utf-8"))
    scores = [score for sample in samples for score in recalls(owner, sample, speakers=speakers)]
    assert len(scores) == 756
    assert mean(scores) >= 0.655
