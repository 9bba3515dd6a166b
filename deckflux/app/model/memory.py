"""Values that are worked out once, however many runs of the page ask for them."""

import threading
from collections import OrderedDict
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import TypeVar, cast

from deckflux.app.model.stored import digest_of
from deckflux.core.errors import InputError

T = TypeVar("T")

_KEPT_OF_A_KIND = 4


@dataclass
class _Slot:
    value: object = None
    is_filled: bool = False
    lock: threading.Lock = field(default_factory=threading.Lock)  # its own, so that a slow one holds up no other


class Memory:
    """The latest few values of each kind, and refusals too, so that a bad file is not read again at every click."""

    def __init__(self) -> None:
        self._slots: dict[str, OrderedDict[str, _Slot]] = {}
        self._lock = threading.Lock()

    def kept(self, kind: str, inputs: object, make: Callable[[], T]) -> T:
        with self._lock:
            slots, key = self._slots.setdefault(kind, OrderedDict()), digest_of(inputs)
            slot = slots.setdefault(key, _Slot())
            slots.move_to_end(key)
            if len(slots) > _KEPT_OF_A_KIND:
                slots.popitem(last=False)
        with slot.lock:
            if not slot.is_filled:
                try:
                    slot.value = make()
                except InputError as error:
                    slot.value = error
                slot.is_filled = True
        if isinstance(slot.value, InputError):
            raise InputError(slot.value.cause, slot.value.file, slot.value.place)
        return cast(T, slot.value)

    def forget_refusals(self) -> None:
        with self._lock:
            for slots in self._slots.values():
                for key in [key for key, slot in slots.items() if isinstance(slot.value, InputError)]:
                    del slots[key]
