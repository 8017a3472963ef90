"""How a workflow remembers the chosen rater without holding the name: as a salted hash."""

import secrets
from collections.abc import Iterable
from hashlib import sha256


def rater_key(name: str) -> str:
    return _key(name, secrets.token_hex(8))


def rater_with_key(key: str, names: Iterable[str]) -> str | None:
    salt = key.partition(":")[0]
    return next((name for name in names if _key(name, salt) == key), None)


def _key(name: str, salt: str) -> str:
    return f"{salt}:{sha256((salt + name).encode()).hexdigest()[:8]}"
