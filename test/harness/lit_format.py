"""The lit test format: bash, an empty folder for each test, and GPU tests without a GPU."""

import re
import shutil
import sys
from pathlib import Path

import lit.formats
import lit.Test
from lit import TestRunner

COMPILED = lit.Test.ResultCode("COMPILED", "Compiled, Not Run (No GPU)", False)
NEEDS_GPU = re.compile(r"%(run|gpu)\b")
RUN_PROGRAM = f"{sys.executable} -S {Path(__file__).with_name('run_program.py')}"


class ProteusTest(lit.formats.ShTest):
    def __init__(self, compute_sanitizer=False, default_command=None):
        super().__init__(execute_external=True)
        self.compute_sanitizer = compute_sanitizer
        self.default_command = default_command

    def execute(self, test, lit_config):
        if test.config.unsupported:
            return lit.Test.Result(lit.Test.UNSUPPORTED, "Test is unsupported")

        script = self.parse(test)
        compile_only = self.lacks_only_gpu(test)
        if compile_only:
            script = self.parse_without_gpu(test)
        if isinstance(script, lit.Test.Result):
            return script

        result = self.run(test, lit_config, script)
        if compile_only and result.code == lit.Test.PASS:
            result.code = COMPILED
        return result

    def parse(self, test):
        script = TestRunner.parseIntegratedTestScript(test, require_script=not self.default_command)
        return script or [self.default_command]

    @staticmethod
    def lacks_only_gpu(test):
        has_toolkit = "cuda" in test.config.available_features
        return has_toolkit and test.getMissingRequiredFeatures() == ["gpu"]

    def parse_without_gpu(self, test):
        """Parses the test as if there were a GPU, and drops the lines that would use it."""
        features = test.config.available_features
        test.config.available_features = features | {"gpu"}
        try:
            script = self.parse(test)
        finally:
            test.config.available_features = features
        if isinstance(script, lit.Test.Result):
            return script
        kept = [line for line in script if not NEEDS_GPU.search(getattr(line, "command", ""))]
        return kept or lit.Test.Result(lit.Test.UNSUPPORTED, "Every line needs a GPU")

    def run(self, test, lit_config, script):
        folder = Path(test.getExecPath() + ".dir")
        shutil.rmtree(folder, ignore_errors=True)
        folder.mkdir(parents=True)

        run = RUN_PROGRAM
        if self.compute_sanitizer and "gpu" in test.requires:
            run += " --compute-sanitizer"
        substitutions = [(r"%run\b", run)]
        substitutions += TestRunner.getDefaultSubstitutions(test, str(folder), str(folder / "t"))
        conditions = dict.fromkeys(test.config.available_features, True)
        commands = TestRunner.applySubstitutions(script, substitutions, conditions)
        _, script_base = TestRunner.getTempPaths(test)
        return TestRunner._runShTest(
            test, lit_config, True, [f"cd {folder}", *commands], script_base
        )
