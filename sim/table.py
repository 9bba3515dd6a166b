"""The base of every table in a scenario or behaviour file."""

from typing import Any

from pydantic import BaseModel, ConfigDict, model_validator

from deckflux.analysis.errors import unknown


class Table(BaseModel):
    """Frozen and finite; an unknown key is an error that names the nearest known one."""

    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False, validate_by_name=True)

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            keys = [field.alias or name for name, field in cls.model_fields.items()]
            for key in given:
                if key not in keys and key not in cls.model_fields:
                    raise ValueError(unknown("key", str(key), keys))
        return given
