"""Digests of values and code that are the same in every process, so that a stored run is known again.

A pickle would not do: its bytes depend on the order of sets and on which equal objects are the same object, and it
names a user's class without saying what the class does.
"""

import copyreg
import dis
import functools
import hashlib
import importlib
import re
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import suppress
from importlib.metadata import version
from pathlib import Path
from types import CodeType, FunctionType, GetSetDescriptorType, MappingProxyType, MemberDescriptorType, ModuleType
from typing import Any

import numpy as np

# In a checkout, the last three lie beside the first.
_SOURCE_PACKAGES = ("deckflux", "deckflux.sim", "deckflux.analysis", "deckflux.scenarios")
_PLAIN = frozenset({type(None), bool, int, float, complex, str})  # their `repr` is the same in every process
_STANDARD_LIBRARY = sysconfig.get_path("stdlib")
_INSTALLED = re.compile(r"[/\\](site|dist)-packages[/\\]")
# What Python and pydantic derive from a class, and where it stands in its file.
_DERIVED = (
    *("_abc_", "__dataclass_", "__pydantic_", "__annotations", "__annotate", "__signature__"),
    *("__doc__", "__firstlineno__", "__slotnames__", "__static_attributes__"),
)


def fingerprint(value: Any) -> str:
    """A digest of `value`, and of any code of the user's own that it holds. Raises TypeError where pickle would."""
    return _Walk().digest(value).hex()


@functools.cache
def source_fingerprint() -> str:
    files: dict[tuple[str, ...], Path] = {}
    for package in _SOURCE_PACKAGES:
        (folder,) = map(Path, importlib.import_module(package).__path__)
        files |= {(*package.split("."), *path.relative_to(folder).parts): path for path in folder.rglob("*.py")}
    return fingerprint([(name, files[name].read_text("utf-8")) for name in sorted(files)])


@functools.cache
def code_fingerprint() -> str:
    """A digest of deckflux's source and the versions of what it computes with."""
    libraries = [version(name) for name in ("mesa", "numba", "numpy", "pandas", "scipy")]
    return fingerprint((source_fingerprint(), libraries, sys.version))


def users_modules() -> list[ModuleType]:
    """The imported modules that are the user's own files, not installed ones."""
    return [module for name, module in sys.modules.copy().items() if name != "__main__" and is_users(name)]


def is_users(module_name: str) -> bool:
    """Whether a module is the user's own, and not installed."""
    if module_name.partition(".")[0] == "deckflux":
        return False
    if module_name == "__main__" or module_name not in sys.modules:
        return True
    file = getattr(sys.modules[module_name], "__dict__", {}).get("__file__")  # lazy modules act on getattr
    return isinstance(file, str) and not (file.startswith(_STANDARD_LIBRARY) or _INSTALLED.search(file))


class _Walk:
    def __init__(self) -> None:
        self._done: dict[int, tuple[Any, bytes]] = {}  # holds each object, so that its id is not used again
        self._open: dict[int, int] = {}

    def digest(self, value: Any) -> bytes:
        if type(value) in _PLAIN or _holds_only_plain_values(value):
            return _hash(repr(value).encode())
        if type(value) in (bytes, bytearray):
            return _hash(b"bytes" + value)
        if id(value) in self._done:
            return self._done[id(value)][1]
        if id(value) in self._open:
            return _hash(b"cycle %d" % (len(self._open) - self._open[id(value)]))
        self._open[id(value)] = len(self._open)
        # Plain parts need no digest of their own.
        parts = [part if type(part) in _PLAIN else self.digest(part) for part in self._parts(value)]
        result = _hash(b"parts" + repr(parts).encode())
        del self._open[id(value)]
        self._done[id(value)] = value, result
        return result

    def _parts(self, value: Any) -> tuple[Any, ...]:
        kind = type(value)
        if kind in (list, tuple):
            return kind.__name__, *value
        if kind in (dict, MappingProxyType):
            return "dict", *value, *value.values()
        if kind in (set, frozenset):
            return "set", *sorted(map(self.digest, value))
        if kind is np.ndarray:
            return "array", str(value.dtype), value.shape, value.tolist() if value.dtype.hasobject else value.tobytes()
        if isinstance(value, type | FunctionType | ModuleType):
            return _definition(value)
        if isinstance(value, CodeType):
            return "code", value.co_code, value.co_consts, value.co_names, value.co_varnames, value.co_exceptiontable
        return _state(value)


def _holds_only_plain_values(value: Any) -> bool:
    """Such a container is hashed whole, which is many times quicker than value by value."""
    if type(value) is dict:
        return _PLAIN.issuperset(map(type, value)) and _PLAIN.issuperset(map(type, value.values()))
    return type(value) in (list, tuple) and _PLAIN.issuperset(map(type, value))


def _definition(value: type | FunctionType | ModuleType) -> tuple[Any, ...]:
    """Installed code by its name and version; the user's own by what it does."""
    module, name = (value.__name__, "") if isinstance(value, ModuleType) else (value.__module__, value.__qualname__)
    captured = [cell.cell_contents for cell in value.__closure__ or ()] if isinstance(value, FunctionType) else []
    if not is_users(str(module)):
        release = getattr(sys.modules.get(module.partition(".")[0]), "__dict__", {}).get("__version__")
        if isinstance(value, FunctionType) and "<" in name:  # a lambda or a closure is more than its name
            return "installed", module, name, value.__code__, value.__defaults__, captured
        return "installed", module, name, str(release)
    if isinstance(value, FunctionType):
        used = dict(_used_by(value.__code__, value.__globals__))
        return "function", name, value.__code__, value.__defaults__, value.__kwdefaults__, captured, used
    hidden = "__" if isinstance(value, ModuleType) else _DERIVED
    members = {key: member for key, member in vars(value).items() if not key.startswith(hidden)}
    fields = vars(value).get("__pydantic_fields__", {}).values()
    defaults = [(field.default, field.default_factory) for field in fields]
    return "namespace", name, getattr(value, "__bases__", ()), members, defaults


def _used_by(code: CodeType, scope: dict[str, Any]) -> Iterator[tuple[str, Any]]:
    """The globals that the code reads and the modules that it imports."""
    for step in dis.get_instructions(code):
        if step.opname in ("LOAD_GLOBAL", "LOAD_NAME") and step.argval in scope:
            yield step.argval, scope[step.argval]
        elif step.opname == "IMPORT_NAME":
            with suppress(ImportError, ValueError):  # an optional or a relative import
                yield f"import {step.argval}", importlib.import_module(step.argval)
        elif isinstance(step.argval, CodeType):
            yield from _used_by(step.argval, scope)


def _state(value: Any) -> tuple[Any, ...]:
    """What pickle would keep of an object, or the function inside a wrapper that pickle cannot take."""
    if isinstance(value, GetSetDescriptorType | MemberDescriptorType):
        return "slot", value.__name__
    if isinstance(value, property):
        return "property", value.fget, value.fset
    if isinstance(value, functools.cached_property):
        return "property", value.func
    if isinstance(value, classmethod) or (callable(value) and hasattr(value, "__wrapped__")):  # as caches and numba do
        return "wrapper", type(value), value.__wrapped__, getattr(value, "__self__", None)
    reducer = copyreg.dispatch_table.get(type(value))
    reduced = reducer(value) if reducer else value.__reduce_ex__(4)
    if isinstance(reduced, str):
        return "global", getattr(value, "__module__", None), reduced
    return "object", *(list(part) if isinstance(part, Iterator) else part for part in reduced)


def _hash(content: bytes) -> bytes:
    return hashlib.blake2b(content, digest_size=16).digest()
