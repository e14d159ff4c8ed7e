"""Work that several steps ask for, and that must keep nothing alive."""

import functools
from collections.abc import Callable
from typing import TypeVar
from weakref import WeakKeyDictionary

_First = TypeVar("_First")
_Second = TypeVar("_Second")
_Result = TypeVar("_Result")


def while_both_live(function: Callable[[_First, _Second], _Result]) -> Callable[[_First, _Second], _Result]:
    """Work it out once for each pair of objects. Nobody may change the result."""
    results: WeakKeyDictionary[_First, WeakKeyDictionary[_Second, _Result]] = WeakKeyDictionary()

    @functools.wraps(function)
    def remembered(first: _First, second: _Second) -> _Result:
        of_first = results.setdefault(first, WeakKeyDictionary())
        if second not in of_first:
            of_first[second] = function(first, second)
        return of_first[second]

    return remembered
