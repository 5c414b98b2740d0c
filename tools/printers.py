"""Shows an Array's type and elements: `source printers.py` in gdb, `command script import printers.py` in lldb.

Both call into the program, so they need it to be running, and do not work on a core file.
"""

import sys
from typing import Any

CALL = "((const char* (*)(const void*))ramie_describe)((const void*){})"
UNSET = "an array that is not made yet"


class GdbPrinter:
    def __init__(self, gdb: Any, array: Any) -> None:
        self.gdb, self.array = gdb, array

    def to_string(self) -> str:
        # Before its declaration a variable holds anything. A real one's count of owners is of a class of the library.
        words = self.array.address.cast(self.gdb.lookup_type("unsigned long").pointer())
        try:
            counted = words[1].cast(words.type)
            if words[0] != 0 and "libramie" not in (self.gdb.solib_name(int(counted[0])) or ""):
                return UNSET
            return str(self.gdb.parse_and_eval(CALL.format(int(words))).string())
        except self.gdb.error as error:
            return str(error)


def install_in_gdb(gdb: Any) -> None:
    def printer_for(value: Any) -> GdbPrinter | None:
        is_reference = value.type.code in (gdb.TYPE_CODE_REF, gdb.TYPE_CODE_RVALUE_REF)
        array = value.referenced_value() if is_reference else value
        is_array = array.type.strip_typedefs().tag in ("ramie::Array", "ramie::Operand")
        return GdbPrinter(gdb, array) if is_array and array.address else None

    gdb.execute("set unwindonsignal on")
    gdb.pretty_printers.append(printer_for)


def summary(value: Any, _: Any) -> str:
    array = value.Dereference() if value.TypeIsPointerType() or value.GetType().IsReferenceType() else value
    text = value.GetFrame().EvaluateExpression(CALL.format(array.GetLoadAddress())).GetSummary()
    return str(text).strip('"') if text else UNSET


def __lldb_init_module(debugger: Any, _: Any) -> None:
    debugger.HandleCommand(f"type summary add --python-function {__name__}.summary ramie::Array ramie::Operand")


if "gdb" in sys.modules:
    install_in_gdb(sys.modules["gdb"])
