import re

import httpx
import pytest


class Browser(httpx.Client):
    """Keeps cookies and fills in forms, and runs no script."""

    def submit(self, address, **fields):
        token = re.search(r'name="token" value="(\w+)"', self.get("/").text)[1]
        return self.post(address, data={"token": token, **fields})


@pytest.fixture
def visitor(http):
    with Browser(base_url=http.base_url, trust_env=False, timeout=60) as browser:
        yield browser


@pytest.fixture
def signed_in(visitor, owner):
    assert visitor.post("/explore/sign-in", data={"key": owner.secret}).status_code == 303
    return visitor
