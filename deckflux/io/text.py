"""Text, TOML and JSON files as people save them: any byte-order mark, UTF-16, Windows-1252, any line end."""

import codecs
import json
import re
import tomllib
from contextlib import suppress
from typing import Any

from deckflux.core.errors import InputError
from deckflux.io.files import StrPath, read_bytes

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF8, "utf-8-sig"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
)
_BINARY_FORMATS = {
    b"\xd0\xcf\x11\xe0": "an old (.xls) or locked Excel workbook; save it as .xlsx or CSV",
    b"PK\x03\x04": "an archive or an office document; unpack it, or save it as CSV",
    b"\x1f\x8b": "a gzip archive; unpack it",
    b"%PDF": "a PDF",
    b"PAR1": "a Parquet file; save it as CSV",
    b"\x89PNG": "a picture",
    b"\xff\xd8\xff": "a picture",
}
_CHUNK_BYTES = 1 << 20
_CONTROL_BYTES = re.compile(rb"[\x01-\x08\x0e-\x19]")


class NotTextError(InputError):
    """The file holds something other than text."""


def read_text(path: StrPath) -> str:
    r"""The file's text, with "\n" for every line end."""
    return decode(read_bytes(path), path)


def read_toml(path: StrPath) -> dict[str, Any]:
    text = read_text(path)
    try:
        return tomllib.loads(text)
    except tomllib.TOMLDecodeError as error:
        found = re.fullmatch(r"(.*) \(at (line (\d+), column \d+|end of document)\)", str(error), re.DOTALL)
        cause, place = (found[1], found[2]) if found else (str(error), None)
        line = text.split("\n")[int(found[3]) - 1] if found and found[3] else ""
        raise InputError(f"not valid TOML: {cause}{_toml_hint(line)}", path, place) from None


def parse_json(text: str, file: StrPath) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        cut_short = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
        cause = "the JSON is cut short" if cut_short else f"not valid JSON: {error.msg}"
        raise InputError(cause, file, f"line {error.lineno}, column {error.colno}") from None
    except RecursionError:
        raise InputError("the JSON is nested too deeply", file) from None


def decode(data: bytes, file: StrPath) -> str:
    r"""Text from bytes, with "\n" for every line end."""
    for signature, kind in _BINARY_FORMATS.items():
        if data.startswith(signature):
            raise NotTextError(f"this is not text but {kind}", file)
    encoding = _evident_encoding(data)
    if encoding is None and len(_CONTROL_BYTES.findall(data[:4096])) > 8:
        raise NotTextError("this is not a text file", file)
    try:
        text = data.decode(encoding or "utf-8")
    except UnicodeDecodeError as error:
        if encoding is not None:
            raise InputError(f"the {encoding} text is damaged or cut short", file, f"byte {error.start}") from None
        text = _decode_windows(data, file)
    if "\r" in text:
        text = text.replace("\r\r\n", "\n").replace("\r\n", "\n").replace("\r", "\n")
    return text.replace("\0", "").replace("\ufeff", "").removesuffix("\x1a")


def to_utf8(data: bytes, file: StrPath) -> bytes:
    """What `decode` gives, as UTF-8. A long log that is clean already is not copied."""
    if len(data) > _CHUNK_BYTES and not any(odd in data for odd in (b"\r", b"\0", b"\x1a", codecs.BOM_UTF8)):
        decoder = codecs.getincrementaldecoder("utf-8")()
        with suppress(UnicodeDecodeError):
            for start in range(0, len(data), _CHUNK_BYTES):
                decoder.decode(data[start : start + _CHUNK_BYTES], final=start + _CHUNK_BYTES >= len(data))
            return data
    return decode(data, file).encode("utf-8", "replace")


def _evident_encoding(data: bytes) -> str | None:
    for mark, encoding in _MARKS:
        if data.startswith(mark):
            return encoding
    head = data[:2048]
    for zeros, encoding in ((head[1::2], "utf-16-le"), (head[::2], "utf-16-be")):
        if len(zeros) / 2 < zeros.count(0) and head.count(0) < 1.2 * zeros.count(0):
            return encoding
    return None


def _decode_windows(data: bytes, file: StrPath) -> str:
    """Western names have lone accents, so a run of high bytes betrays another code page, which is not guessed at."""
    foreign = re.search(rb"[\x80-\xff]{4}|[\x81\x8d\x8f\x90\x9d]", data)
    if foreign:
        line = len(data[: foreign.end()].splitlines())
        cause = "the text's encoding is neither UTF-8, UTF-16 nor Windows-1252; save the file as UTF-8"
        raise NotTextError(cause, file, f"line {line}")
    return data.decode("cp1252")


def _toml_hint(line: str) -> str:
    if re.search("[“”‘]", line):  # noqa: RUF001
        return '; use straight quotes (") in place of curly ones'
    if "\\" in line:
        return "; write a path with / or in 'single quotes'"
    if re.search(r"=\s*-?\d+,\d+\s*$", line):
        return "; write decimals with a point"
    if "\xa0" in line:
        return "; the line holds a no-break space"
    return f" in {line.strip()[:60]!r}" if line.strip() else ""
