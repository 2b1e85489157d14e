"""How kernel code is compiled, cached and given access to a block's rows."""

import hashlib
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.extending import intrinsic, register_jitable

from occusim.kernel.layout import HEADER, TABLES

Function = TypeVar("Function", bound=Callable[..., Any])


def digest_of(folder: Path) -> str:
    return hashlib.sha256(b"".join(path.read_bytes() for path in sorted(folder.glob("*.py")))).hexdigest()[:12]


DIGEST = digest_of(Path(__file__).parent)


def kernel(function: Function) -> Function:
    """Mark a function that compiled code may call. It must not allocate or raise."""
    return cast(Function, register_jitable(error_model="numpy")(function))


def inlined(function: Function) -> Function:
    """Like `kernel`, for a function in the hot loop whose call would cost more than its work."""
    return cast(Function, register_jitable(error_model="numpy", forceinline=True)(function))


def keyed(function: Function, digest: str = DIGEST) -> Function:
    # numba notices edits to an entry point's own file only, so name its cache after all of them.
    function.__qualname__ += f"_{digest}"
    return function


def entry_point(function: Function) -> Function:
    """Compile and cache a function that Python calls."""
    return cast(Function, numba.njit(cache=True, error_model="numpy", nogil=True)(keyed(function)))


def c_callback(function: Callable[[Any], None]) -> Any:
    """Compile and cache a C function `void f(void *)`."""
    signature = numba.types.void(numba.types.voidptr)
    return numba.cfunc(signature, cache=True, error_model="numpy")(keyed(function))


def _accessor(header: np.dtype[np.void], table: str, size: int, result: Any) -> Any:
    field_offset = cast(Any, header.fields)[f"{table}_offset"][1]
    i64 = ir.IntType(64)

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        base = builder.bitcast(arguments[0], ir.IntType(8).as_pointer())
        start = builder.load(builder.bitcast(builder.gep(base, [i64(field_offset)]), i64.as_pointer()))
        row = builder.gep(base, [builder.add(start, builder.mul(arguments[1], i64(size)))])
        return builder.bitcast(row, context.get_value_type(result))

    return intrinsic(lambda _context, block, _index: (result(block, numba.int64), generate))


def row_accessor(header: np.dtype[np.void], table: str, row: np.dtype[np.void]) -> Any:
    """A compiled `f(block, index)` that points at one row, with no array and no reference count."""
    return _accessor(header, table, row.itemsize, numba.from_dtype(row))


def pointer_cast(result: Any) -> Any:
    """A compiled `f(address)` that turns an integer into a record or a pointer."""

    def generate(context: Any, builder: Any, _signature: Any, arguments: Any) -> Any:
        return builder.inttoptr(arguments[0], context.get_value_type(result))

    return intrinsic(lambda _context, _address: (result(numba.int64), generate))


def _rows(table: str) -> Any:
    return row_accessor(HEADER, table, TABLES[table])


plan_at = pointer_cast(numba.from_dtype(HEADER))
floats_at = pointer_cast(numba.types.CPointer(numba.float64))
numbers_at = _accessor(HEADER, "number", 8, numba.types.CPointer(numba.float64))
alarm_at = _rows("alarm")
appliance_at = _rows("appliance")
cycle_at = _rows("cycle")
routine_at = _rows("routine")
behaviour_at = _rows("behaviour")
channel_at = _rows("channel")
climate_at = _rows("climate")
feeler_at = _rows("feeler")
day_at = _rows("day")
device_at = _rows("device")
entry_at = _rows("entry")
gate_at = _rows("gate")
group_at = _rows("group")
output_at = _rows("output")
person_at = _rows("person")
profile_at = _rows("profile")
room_at = _rows("room")
rule_at = _rows("rule")
segment_at = _rows("segment")
term_at = _rows("term")
zone_at = _rows("zone")
