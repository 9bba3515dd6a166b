"""Text, TOML and JSON files as people save them: Unicode or a code page, and any line end."""

import codecs
import json
import re
import tomllib
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import PurePath
from typing import Any

from deckflux.core.errors import InputError
from deckflux.core.notes import Note, warn, warning
from deckflux.io.files import StrPath, read_bytes

_MARKED = ("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-32")  # no other kind of file passes for these
_UNICODE = (*_MARKED, "utf-16-le", "utf-16-be", "utf-32-le", "utf-32-be")
_USUAL_CODE_PAGE = "cp1252"  # left to choose among all code pages, chardet misreads small files
_TIDIED_AWAY = (b"\r", b"\0", b"\x1a", codecs.BOM_UTF8)
_ASCII_SAMPLE = 100_000  # bytes
_DEEPEST_TOML = 50


class NotTextError(InputError):
    """The file holds something other than text."""


@dataclass(frozen=True)
class CodePage:
    """How to read text that is not Unicode. Without a `name`, Windows-1252 is assumed, and a warning says so."""

    name: str | None = None
    option: str = ""  # the option with which the user can name another, where there is one


ASSUMED = CodePage()


def to_utf8(data: bytes, file: StrPath, code_page: CodePage = ASSUMED, notes: list[Note] | None = None) -> bytes:
    r"""The text as UTF-8, with "\n" for every line end. `notes` are those of `warn`."""
    is_tidy = not any(odd in data for odd in _TIDIED_AWAY)
    if is_tidy and data.isascii() and data[:1].isalpha():  # a PDF can be all ASCII too
        return data
    import chardet  # slow to start

    known = (*_UNICODE, _USUAL_CODE_PAGE)
    searched = _ASCII_SAMPLE if data.isascii() else len(data)  # one late letter can decide a code page
    found = chardet.detect(data, include_encodings=known, max_bytes=searched, compat_names=False)["encoding"]
    if found in ("ascii", "utf-8") and is_tidy and data[-3:].isascii():
        return data  # a long log that is clean already is not copied
    encoding = found if found in _UNICODE else code_page.name or found
    advice = "name its encoding with `import --encoding`" if code_page.option else ""
    try:
        text = data.decode(encoding or "undefined")  # a codec that always fails
    except UnicodeError:
        if found in _MARKED:
            raise InputError(f"the {found} text is damaged or cut short", file) from None
        cause = "this is not a text file, or its encoding is unusual; save it as .xlsx, or as CSV in UTF-8"
        raise NotTextError(cause, file, option=code_page.option, advice=advice and f"or {advice}") from None
    if found == _USUAL_CODE_PAGE and not code_page.name and (word := re.search(r"\w{0,20}[^\0-\x7f]\w{0,20}", text)):
        finding = f"{PurePath(file).name} is not Unicode, so it was read as Windows-1252, as in {word[0]!r}. "
        finding += "If that is wrong, save the file as UTF-8."
        warn(warning("assumed_encoding", finding, option=code_page.option, advice=advice and f"Or {advice}."), notes)
    text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\0", "").replace("\ufeff", "").removesuffix("\x1a").encode("utf-8", "replace")


def read_toml(path: StrPath) -> dict[str, Any]:
    return parse_toml(to_utf8(read_bytes(path), path).decode(), path)


def parse_toml(text: str, file: StrPath | None = None) -> dict[str, Any]:
    try:
        document = tomllib.loads(text)
    except RecursionError:
        raise InputError("the TOML is nested too deeply", file) from None
    except ValueError as error:
        found = re.fullmatch(r"(.*) \(at (line (\d+), column \d+|end of document)\)", str(error), re.DOTALL)
        cause, place = (found[1], found[2]) if found else ("a number is too long", None)
        line = text.split("\n")[int(found[3]) - 1] if found and found[3] else ""
        raise InputError(f"not valid TOML: {cause}{_toml_hint(line)}", file, place) from None
    if _is_deeper(document, _DEEPEST_TOML):  # dotted keys nest without troubling the parser
        raise InputError("the TOML is nested too deeply", file)
    return document


def _is_deeper(value: object, levels: int) -> bool:
    inner = value.values() if isinstance(value, dict) else value if isinstance(value, list) else ()
    return levels < 0 or any(_is_deeper(each, levels - 1) for each in inner)


def _toml_hint(line: str) -> str:
    if re.search("[“”‘]", line):  # noqa: RUF001
        return '; use straight quotes (") in place of curly ones'
    if "\\" in line:
        return "; write a path with / or in 'single quotes'"
    if re.search(r"=\s*-?\d+,\d+\s*$", line):
        return "; write decimals with a point"
    return f" in {line.strip()[:60]!r}" if line.strip() else ""


def parse_json(text: str, file: StrPath, object_hook: Callable[[dict[str, Any]], Any] | None = None) -> Any:
    try:
        return json.loads(text, object_hook=object_hook)
    except json.JSONDecodeError as error:
        before, after = text[max(error.pos - 200, 0) : error.pos], text[error.pos : error.pos + 30].partition("\n")[0]
        cause = f"not valid JSON: {error.msg} at {after!r}"
        if error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated"):
            cause = "the JSON is cut short"
        elif before.rstrip().endswith(",") and after.startswith(("]", "}")):
            cause += "; remove the comma before the closing bracket"
        raise InputError(cause, file, f"line {error.lineno}, column {error.colno}") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply", file) from None
    except InputError:  # from the hook
        raise
    except ValueError:
        raise InputError("not valid JSON: a number is too long", file) from None
