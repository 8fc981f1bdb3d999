"""What the tests of the Python package share."""

import importlib
import unittest

# Adds n / 2 to a variable, and stores the sum.
COUNT_IR = """
@total = internal addrspace(1) global i32 100
define i32 @half(i32 %n) {
  %half = sdiv i32 %n, 2
  ret i32 %half
}
define ptx_kernel void @count(ptr addrspace(1) %out, i32 %n) {
  %half = call i32 @half(i32 %n)
  %old = load i32, ptr addrspace(1) @total
  %new = add i32 %old, %half
  store i32 %new, ptr addrspace(1) @total
  store i32 %new, ptr addrspace(1) %out
  ret void
}
"""


class Case(unittest.TestCase):
    def raises(self, kind, pattern, action, *args, **keywords):
        with self.assertRaisesRegex(kind, pattern) as caught:
            action(*args, **keywords)
        return caught.exception


def need(name):
    """Imports a library, or skips the test."""
    try:
        return importlib.import_module(name)
    except ImportError:
        raise unittest.SkipTest(f"{name} is not installed") from None


class OnlyDLPack:
    """Hides every interface of an array but one."""

    def __init__(self, array):
        self.__dlpack__ = array.__dlpack__
        self.__dlpack_device__ = array.__dlpack_device__
