"""The Program API, with no GPU."""
# REQUIRES: cuda
# RUN: %python %s

import dataclasses
import io
import pickle
import signal
import sqlite3
import threading
import unittest
from pathlib import Path

import proteus
from cases import Case
from proteus import Linker, LinkerOptions, ObjectCode, Program, ProgramOptions

CODE = "template <typename T> __global__ void twice(T *P) { int Unused; *P *= FACTOR; }"
FILL = 'extern "C" __global__ void fill(int *P) { *P = 4321; }'
OPTIONS = ProgramOptions(arch="sm_90", define_macro=("FACTOR", "2"))


def part(code):
    options = ProgramOptions(arch="sm_90", relocatable_device_code=True)
    return Program(code, "c++", options).compile("ptx")


class Programs(Case):
    def test_compile(self):
        program, logs = Program(CODE, "c++", OPTIONS), io.StringIO()
        cubin = program.compile("cubin", ["twice<float>"], logs)
        self.assertEqual((cubin.code[:4], cubin.code_type), (b"\x7fELF", "cubin"))
        self.assertEqual(cubin.symbol_mapping, {"twice<float>": "_Z5twiceIfEvPT_"})
        self.assertIn("Unused", logs.getvalue())
        self.assertEqual((program.backend, program.pch_status), ("NVRTC", None))
        copy = pickle.loads(pickle.dumps(cubin))
        self.assertEqual((copy.code, copy.symbol_mapping), (cubin.code, cubin.symbol_mapping))
        program.close()
        self.assertTrue(program.is_closed)
        self.raises(RuntimeError, "closed", program.compile, "ptx")

    def test_mistakes(self):
        error = self.raises(
            proteus.CompileError, "NVRTC", Program("no", "c++", OPTIONS).compile, "ptx"
        )
        self.assertIn("default_program(1)", error.log)
        self.raises(RuntimeError, "code type 'rust'", Program, "", "rust", OPTIONS)
        self.raises(
            ValueError, "link_time_optimization", Program("", "c++", OPTIONS).compile, "ltoir"
        )
        self.raises(
            TypeError,
            "max_register_count",
            Program,
            "",
            "c++",
            ProgramOptions(max_register_count="x"),
        )
        self.raises(ValueError, "grid", proteus.LaunchConfig, grid=0)

    def test_signal_handlers_stay(self):
        # Left alone, NVRTC answers these signals with an exit while it compiles.
        seen = set()
        for number in signal.SIGINT, signal.SIGTERM:
            self.addCleanup(signal.signal, number, signal.signal(number, lambda n, _: seen.add(n)))
        program = Program("#include <cuda_fp16.h>", "c++", OPTIONS)
        thread = threading.Thread(target=program.compile, args=["ptx"])
        thread.start()
        while thread.is_alive() or not seen:
            signal.raise_signal(signal.SIGINT)
            signal.raise_signal(signal.SIGTERM)
            thread.join(0.001)
        self.assertEqual(seen, {signal.SIGINT, signal.SIGTERM})

    def test_flags(self):
        options = ProgramOptions(
            arch="sm_90", ftz=False, include_path=Path("in"), define_macro=["A", ("B", "1")]
        )
        expected = b"-arch=sm_90 --ftz=false --define-macro=A --define-macro=B=1 --include-path=in"
        self.assertEqual(options.as_bytes("nvrtc"), expected.split())
        self.assertEqual(
            ProgramOptions(arch="sm_90").as_bytes("nvvm", "ltoir"),
            [b"-arch=compute_90", b"-gen-lto"],
        )

    def test_every_option_reaches_the_runtime(self):
        samples = {"bool": True, "int": 3, "Numbers": 3}
        for kind, backend in (ProgramOptions, "nvrtc"), (LinkerOptions, "nvjitlink"):
            for field in dataclasses.fields(kind):
                if field.name not in ("name", "extra_sources", "use_libdevice"):
                    options = kind(**{field.name: samples.get(field.type.split()[0], "x")})
                    self.assertEqual(len(options.as_bytes(backend)), 1, field.name)

    def test_link(self):
        caller = part("__device__ int f(); __global__ void k(int *P) { *P = f(); }")
        Path("f.ptx").write_bytes(part("__device__ int f() { return 1; }").code)
        callee, options = ObjectCode.from_ptx("f.ptx"), LinkerOptions(arch="sm_90")
        self.assertEqual(Linker(caller, callee, options=options).link("cubin").code[:4], b"\x7fELF")
        alone = Linker(caller, options=options)
        self.raises(proteus.CompileError, "_Z1fv", alone.link, "cubin")
        self.assertIn("Undefined reference", alone.get_error_log())
        self.raises(ValueError, "at least one", Linker, options=options)


class Database(proteus.ProgramCacheResource):
    """A connection may be used only by the thread that made it."""

    def __init__(self):
        self.rows = sqlite3.connect(":memory:")
        self.rows.execute("create table cache (key primary key, value)")

    def __getitem__(self, key):
        return dict(self.rows.execute("select * from cache"))[key]

    def __setitem__(self, key, value):
        self.rows.execute("replace into cache values (?, ?)", (key, value))

    __delitem__ = __len__ = clear = None


class Caches(Case):
    def test_mapping(self):
        for cache in proteus.InMemoryProgramCache(), proteus.FileStreamProgramCache("folder"):
            with cache:
                cache.update({"a": b"1", b"b": ObjectCode.from_ltoir(b"22")})
                del cache[b"a"]
                self.assertEqual((len(cache), cache["b"], cache.get("a")), (1, b"22", None))
                self.raises(KeyError, "", cache.__getitem__, "a")
            self.raises(RuntimeError, "closed", len, cache)
        self.raises(ValueError, "positive", proteus.InMemoryProgramCache, max_size_bytes=0)

    def test_entry_is_the_code(self):
        cache = Database()
        ptx = Program(FILL, "c++", OPTIONS).compile("ptx", cache=cache)
        key = proteus.make_program_cache_key(
            code=FILL, code_type="c++", options=OPTIONS, target_type="ptx"
        )
        self.assertEqual(cache[key], ptx.code)
        cache[key] = ptx.code.replace(b"4321", b"1234")
        self.assertIn(b"1234", Program(FILL, "c++", OPTIONS).compile("ptx", cache=cache).code)

    def test_hit_keeps_symbols_and_skips_logs(self):
        cache, logs = proteus.InMemoryProgramCache(), io.StringIO()
        for _ in range(2):
            made = Program(CODE, "c++", OPTIONS).compile("ptx", ["twice<int>"], logs, cache=cache)
            self.assertEqual(list(made.symbol_mapping), ["twice<int>"])
        self.assertEqual(logs.getvalue().count('"Unused"'), 1)

    def test_cache_that_raises(self):
        cache, program = Database(), Program(FILL, "c++", OPTIONS)
        cache.rows.close()
        self.raises(sqlite3.ProgrammingError, "closed", program.compile, "ptx", cache=cache)
        self.assertIn(b"4321", program.compile("ptx").code)


unittest.main()
