import pytest

from tests.cli.installed import CommandLine


@pytest.fixture
def fresh_cli(empty_store):
    return CommandLine(empty_store)
