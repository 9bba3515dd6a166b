"""Values that the app's folder stores. None is changed in place."""

import hashlib
import json
from typing import Any, Self

from pydantic import BaseModel, ConfigDict

from deckflux.core.table import validated


def digest_of(value: Any) -> str:
    """Of bytes, or of plain values and `Stored` ones."""
    if not isinstance(value, bytes):
        value = json.dumps(value, sort_keys=True, default=_as_json).encode()
    return hashlib.sha256(value).hexdigest()[:32]


def _as_json(value: object) -> object:
    return value.model_dump() if isinstance(value, BaseModel) else str(value)


class Stored(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid")

    def but(self, **fields: Any) -> Self:
        return validated(type(self), vars(self) | fields)
