"""Fingerprints: the digest of a row's content, which is its id where the file gives none.

Spaces hold receipts for these, so the same row must give the same digest in every release.
"""

import hashlib
import json

from graphmem.core.normalisation import normalise
from graphmem.core.values import fold
from graphmem.episodic.episodes.schema import Observation

ID_BYTES = 12
_HASHER = hashlib.blake2b(digest_size=ID_BYTES)
_NAMES = ("label", "actor", "category", "state")
# A row that was loaded without its unit is the same row.
_LEFT_OUT = {"entities": {"__all__": {"unit", "state_class"}}}


def fingerprint(observation: Observation) -> bytes:
    return digest_of(canonical(observation).encode())


def canonical(observation: Observation) -> str:
    """The same text for every spelling of the same content."""
    fields = observation.model_dump(mode="json", exclude_defaults=True, exclude=_LEFT_OUT)
    for named in (fields, fields.get("location", {}), *fields.get("entities", ()), *fields.get("events", ())):
        named |= {key: fold(named[key]) for key in _NAMES if isinstance(named.get(key), str)}
    return normalise("NFC", json.dumps(fields, sort_keys=True, ensure_ascii=False))


def digest_of(data: bytes) -> bytes:
    # Copying a hasher is quicker than making one.
    hasher = _HASHER.copy()
    hasher.update(data)
    return hasher.digest()
