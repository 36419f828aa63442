import openpyxl
import pytest

from claimgraph.graph.formats.evidence_table import read_evidence


@pytest.fixture
def read(tmp_path):
    """Saves an evidence table, and gives its rows."""

    def read(content, name="t.csv", **options):
        path = tmp_path / name
        if isinstance(content, openpyxl.Workbook):
            content.save(path := tmp_path / "t.xlsx")
        else:
            path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return list(read_evidence(path, **options))

    return read
