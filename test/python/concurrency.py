"""Threads, processes and Ctrl-C."""
# RUN: %python %s

import ctypes
import multiprocessing
import os
import signal
import subprocess
import sys
import threading
import time
import unittest
from pathlib import Path

import proteus
from cases import Case
from proteus import i32, ptr, void


def constant(value):
    code = f"define i32 @f() {{\n  ret i32 {value}\n}}\n"
    return proteus.compile(code, "llvmir").get_function("f", signature=i32())()


class Concurrency(Case):
    def test_host_call_releases_the_gil(self):
        code = 'extern "C" void meet(volatile int *F) { F[0] = 1; while (!F[1]); }'
        meet = proteus.compile(code, "cpp").get_function("meet", signature=void(ptr))
        flags = (ctypes.c_int * 2)()
        thread = threading.Thread(target=meet, args=[flags])
        thread.start()
        while not flags[0]:
            time.sleep(0.001)
        flags[1] = 1
        thread.join()

    def test_ctrl_c_ends_the_compiler(self):
        # Clang waits for this header, and the thread runs only if the compile released the GIL.
        os.mkfifo("endless.h")
        ends = []

        def interrupt():
            ends.append(os.open("endless.h", os.O_WRONLY))
            os.kill(os.getpid(), signal.SIGINT)

        signal.signal(signal.SIGINT, signal.default_int_handler)
        threading.Thread(target=interrupt).start()
        with self.assertRaises(KeyboardInterrupt):
            proteus.compile('#include "endless.h"\n', "cpp")
        with self.assertRaises(BrokenPipeError):
            for _ in range(3000):
                os.write(ends[0], b" ")
                time.sleep(0.01)
        self.assertEqual(constant(1), 1)

    def test_processes(self):
        self.assertEqual(constant(2), 2)
        for method in "fork", "spawn":
            with multiprocessing.get_context(method).Pool(2) as pool:
                self.assertEqual(pool.map(constant, [2, 3, 3]), [2, 3, 3])

    def test_exit_while_a_daemon_thread_calls(self):
        Path("daemon.py").write_text(
            "import proteus, threading, time\n"
            "module = proteus.compile('define void @f() { ret void }', 'llvmir')\n"
            "f = module.get_function('f', signature=proteus.void())\n"
            "threading.Thread(target=lambda: any(iter(f, 1)), daemon=True).start()\n"
            "time.sleep(0.05)\n"
        )
        self.assertEqual(subprocess.call([sys.executable, "daemon.py"]), 0)


if __name__ == "__main__":
    unittest.main()
