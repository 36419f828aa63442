from tests.wire.fuzz import fuzz
from tests.wire.samples import operations


def test_generated_requests_cause_no_failure_and_no_answer_outside_the_description(tmp_path):
    report = fuzz(tmp_path, cases=1, seed=1)
    assert not report.faults, str(report)
    assert len(report.statuses) == len(operations())
    assert len(report.never_succeeded) < len(operations()) / 4, str(report)
