import pytest

from tests.explorer.visitors import Browser


@pytest.fixture
def visitor(http):
    with Browser(base_url=http.base_url, trust_env=False, timeout=60) as browser:
        yield browser


@pytest.fixture
def signed_in(visitor, owner):
    assert visitor.post("/explore/sign-in", data={"key": owner.secret}).status_code == 303
    return visitor
