"""Content hashes. They are stored, so the method must not change."""

import hashlib

import msgspec

_canonical = msgspec.json.Encoder(order="deterministic")


def digest(value: object) -> str:
    """Hash a JSON-like value, whatever the order of its keys."""
    return hashlib.sha256(_canonical.encode(value)).hexdigest()[:32]
