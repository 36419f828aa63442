"""What a browser holds in place of a key, and the links that sign in once."""

import hmac
import os
import re
import secrets
from base64 import urlsafe_b64encode
from pathlib import Path

from cryptography.fernet import Fernet, InvalidToken

from claimgraph.api.explorer import SECRET_VARIABLE, TICKETS_VARIABLE
from claimgraph.graph.errors import Unauthenticated

LIFETIME_SECONDS = 12 * 3600


class Sessions:
    """A cookie goes to every port of its host, so it holds the key sealed, and the API does not take it."""

    def __init__(self) -> None:
        self._secret = (os.environ.get(SECRET_VARIABLE) or secrets.token_urlsafe()).encode()
        self._fernet = Fernet(urlsafe_b64encode(hmac.digest(self._secret, b"cookie", "sha256")))
        self._tickets = os.environ.get(TICKETS_VARIABLE)

    def seal(self, api_key: str) -> str:
        return self._fernet.encrypt(api_key.encode()).decode()

    def key_in(self, cookie: str) -> str:
        try:
            return self._fernet.decrypt(cookie.encode(), LIFETIME_SECONDS).decode()
        except InvalidToken:
            raise Unauthenticated from None

    def form_token(self, cookie: str) -> str:
        return hmac.new(self._secret, b"form " + cookie.encode(), "sha256").hexdigest()

    def redeem(self, ticket: str) -> str:
        """Of several processes that try, only one can remove the file."""
        if not (self._tickets and re.fullmatch("[0-9a-f]{32}", ticket)):
            raise Unauthenticated
        file = Path(self._tickets, f"ticket-{ticket}")
        try:
            api_key = file.read_text()
            file.unlink()
        except FileNotFoundError:
            raise Unauthenticated from None
        return api_key


def issue_ticket(private_folder: Path, api_key: str) -> str:
    ticket = secrets.token_hex(16)
    (private_folder / f"ticket-{ticket}").write_text(api_key)
    return ticket
