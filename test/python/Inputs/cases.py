"""What the tests of the Python package share."""

import importlib
import unittest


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
