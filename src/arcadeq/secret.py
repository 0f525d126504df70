"""The one secret that a run's services share, and the tokens and keys that follow from it."""

import hmac
import os
from dataclasses import dataclass, field

from arcadeq.errors import ArcadeqError

SECRET, TOKEN = "ARCADEQ_SECRET", "ARCADEQ_TOKEN"
MIN_LENGTH = 16
HOW_TO_MAKE = f"Make one with: export {SECRET}=$(openssl rand -hex 32)"


@dataclass(frozen=True)
class Secret:
    """Each use has its own key, so a token reveals neither the secret nor another key."""

    _text: str = field(repr=False)

    def key(self, use: str) -> bytes:
        return hmac.digest(os.fsencode(self._text), f"arcadeq {use}".encode(), "sha256")

    @property
    def service_token(self) -> str:
        return self.key("service token").hex()

    @property
    def client_token(self) -> str:
        return self.key("client token").hex()


def shared_secret() -> Secret | None:
    """It comes from the environment, because anyone on a machine can read a command line."""
    if not (text := os.environ.get(SECRET, "").strip()):
        return None
    if len(text) < MIN_LENGTH:
        raise ArcadeqError(f"{SECRET} needs at least {MIN_LENGTH} characters. {HOW_TO_MAKE}")
    return Secret(text)


def client_token(given: str | None) -> str:
    """What a client shows. It is never the services' own token, which the address it calls might keep."""
    if (token := os.environ.get(TOKEN) if given is None else given) is None:
        return secret.client_token if (secret := shared_secret()) else ""
    if not ((token := token.strip()).isascii() and token.isprintable()):
        raise ArcadeqError("The token has characters that no token has.")
    return token
