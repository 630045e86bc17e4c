"""One attempt to send one alert."""

import hmac
import secrets
from base64 import b64decode, b64encode
from contextlib import suppress
from datetime import UTC, datetime
from email.utils import parsedate_to_datetime
from functools import cache
from http import HTTPStatus
from itertools import islice
from time import time
from typing import TYPE_CHECKING

from streamgeo.document import dumps
from streamgeo.errors import UnavailableError
from streamgeo.terminal import plain
from streamgeo.watches.addresses import is_webhook, masked, overheard, without_secrets
from streamgeo.watches.results import Alert
from streamgeo.watches.wording import worded

if TYPE_CHECKING:
    import httpx

_SECONDS = 10.0
_SECRET_PREFIX = "whsec_"
_SHORT = 1000  # bytes
_LONGEST_CAUSE = 200


class DeliveryError(UnavailableError):
    """The receiver did not take an alert. It may have asked to be left alone for `wait` seconds."""

    def __init__(self, address: str, cause: str, wait: float = 0.0) -> None:
        cause = plain(without_secrets(cause, address))[:_LONGEST_CAUSE].rstrip(".")
        super().__init__(f"{masked(address)} did not take the alert: {cause}.")
        self.wait = wait


def new_secret() -> str:
    return _SECRET_PREFIX + b64encode(secrets.token_bytes(24)).decode()


def send(alert: Alert, address: str, secret: str) -> None:
    with overheard() as warnings:
        if is_webhook(address):
            _post(alert, address, secret)
        elif not _notify(alert, address):
            raise DeliveryError(address, warnings[-1] if warnings else "it gave no reason")


def _post(alert: Alert, address: str, secret: str) -> None:
    """The headers are those of Standard Webhooks, for which most languages have a verifier."""
    import httpx

    body, now = dumps(alert), str(int(time()))
    key = b64decode(secret.removeprefix(_SECRET_PREFIX))
    signature = b64encode(hmac.digest(key, f"{alert.id}.{now}.".encode() + body, "sha256"))
    headers = {
        "content-type": "application/json",
        "webhook-id": alert.id,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{signature.decode()}",
    }
    try:
        with _client().stream("POST", address, content=body, headers=headers) as reply:
            if not reply.is_success:
                wait = _seconds(reply.headers.get("retry-after", "0"))
                raise DeliveryError(address, f"HTTP {reply.status_code}", wait)
            _finish(reply)
    except httpx.HTTPError as error:
        raise DeliveryError(address, str(error) or type(error).__name__) from None


def _finish(reply: "httpx.Response") -> None:
    """Read a short body, which keeps the connection for the next alert. Others may never end."""
    import httpx

    length = reply.headers.get("content-length", "")
    if reply.status_code == HTTPStatus.NO_CONTENT or (length.isdecimal() and int(length) <= _SHORT):
        with suppress(httpx.HTTPError):  # the alert has been taken
            list(islice(reply.iter_raw(), 2))


@cache
def _client() -> "httpx.Client":
    import httpx

    limits = httpx.Limits(max_connections=None)
    return httpx.Client(timeout=_SECONDS, limits=limits, headers={"user-agent": "streamgeo"})


def _seconds(retry_after: str) -> float:
    try:
        if retry_after.strip().isdecimal():
            return float(retry_after)
        return (parsedate_to_datetime(retry_after) - datetime.now(UTC)).total_seconds()
    except (TypeError, ValueError):
        return 0.0


def _notify(alert: Alert, address: str) -> bool:
    import apprise

    title, body = worded(alert)
    service = apprise.Apprise(address)
    return bool(service.notify(f"{body}\n\nAlert {alert.id}", title, body_format="text"))
