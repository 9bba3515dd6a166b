"""The base of every table in a scenario or behaviour file, and its errors in plain words."""

import re
from collections.abc import Mapping
from os import PathLike
from typing import Annotated, Any, TypeVar

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, ValidationError, model_validator

from deckflux.core.errors import InputError
from deckflux.core.names import unknown

Model = TypeVar("Model", bound=BaseModel)
_NUMBERS = (int, float, int | None, float | None)


def _known_format(number: int) -> int:
    if number != 1:
        raise ValueError(f"this version of deckflux reads format 1, not {number}; upgrade it")
    return number


Format = Annotated[int, AfterValidator(_known_format), Field(description="The version of this file format.")]
# Where a list of names is expected, one name will do.
Names = Annotated[
    tuple[str, ...],
    BeforeValidator(lambda given: [given] if isinstance(given, str) else given, json_schema_input_type=str | list[str]),
]


class Table(BaseModel):
    """Frozen and finite; an unknown key is an error that names the nearest known one."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        validate_by_name=True,
        str_strip_whitespace=True,
        coerce_numbers_to_str=True,  # a patch named 10.2, or a deck named 1
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            keys = [field.alias or name for name, field in cls.model_fields.items()]
            for key, value in given.items():
                if key not in keys and key not in cls.model_fields:
                    raise ValueError(unknown("key", str(key), keys))
                is_number = key in cls.model_fields and cls.model_fields[key].annotation in _NUMBERS
                if is_number and isinstance(value, bool):
                    raise ValueError(f"{key} should be a number, not {str(value).lower()}")
        return given


def validated(model: type[Model], given: Mapping[str, Any], file: str | PathLike[str] | None = None) -> Model:
    """Build any pydantic model from `given`, or raise one InputError that names `file`, the first bad key and why."""
    try:
        return model.model_validate(dict(given))
    except ValidationError as error:
        raise _as_input_error(error, model, given, file) from None


def _as_input_error(
    error: ValidationError, model: type[BaseModel], given: Any, file: str | PathLike[str] | None
) -> InputError:
    # A union reports once for each of its members. The deepest report is about the member that was meant.
    problems = [(_place(problem["loc"], given), problem) for problem in error.errors()]
    first_place = problems[0][0]
    place, problem = max(
        (pair for pair in problems if pair[0][: len(first_place)] == first_place),
        key=lambda pair: (len(pair[0]), pair[1]["type"] == "value_error" or "than" in pair[1]["type"]),
    )
    if problem["type"] == "extra_forbidden" and len(place) == 1:
        return InputError(unknown("key", str(place[0]), model.model_fields), file)
    if problem["type"] == "value_error":
        if isinstance(raised := problem["ctx"]["error"], InputError) and not (raised.file or raised.place):
            return raised.at(file, key_path(*place))
        cause = str(raised)
    elif problem["type"] == "missing":
        cause = f"the key {problem['loc'][-1]!r} is missing"
    elif problem["type"] == "literal_error":
        here = [other for other_place, other in problems if other_place == place]
        messages = ("a number" if each["type"].startswith("float") else each["msg"] for each in here)
        wanted = (message.removeprefix("Input should be ") for message in messages)
        cause = f"should be {', or '.join(wanted)}, not {problem['input']!r:.80}"
    else:
        cause = problem["msg"].removeprefix("Input ").replace("a valid tuple", "a list")
        cause = re.sub(r"a valid dictionary.*", "a table of keys", cause)
        cause = f"{cause[0].lower()}{cause[1:]}, not {problem['input']!r:.80}"
    return InputError(cause, file, key_path(*place), option=key_path(*place))


def _place(location: tuple[int | str, ...], given: Any) -> list[int | str]:
    """The steps of a pydantic location that are really in the file; the others name members of unions."""
    place = []
    for step in location:
        in_table = isinstance(given, Mapping) and step in given
        if in_table or (isinstance(given, list | tuple) and isinstance(step, int) and step < len(given)):
            place.append(step)
            given = given[step]
    return place


def key_path(*steps: int | str) -> str:
    """A place in a file, spelled as `--set` takes it.

    >>> key_path("events", 0, "cost")
    'events.0.cost'
    """
    return ".".join(map(str, steps))
