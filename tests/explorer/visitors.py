import re
from html import unescape

import httpx

from tests.client import until_whole


class Browser(httpx.Client):
    """Keeps cookies and fills in forms, and runs no script."""

    def request(self, *arguments, **options):
        return until_whole(self, super().request(*arguments, **options))

    def form(self, page, action):
        """The hidden fields of the form that is sent to `action`."""
        form = self.get(page).text.split(f'method="post" action="{action}')[1].split("</form>")[0]
        return {n: unescape(v) for n, v in re.findall(r'type="hidden" name="(\w+)" value="(.*?)"', form)}

    def submit(self, address, **fields):
        token = re.search(r'name="token" value="(\w+)"', self.get("/").text)[1]
        return self.post(address, data={"token": token, **fields})
