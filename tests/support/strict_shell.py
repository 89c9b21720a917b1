"""A lit format in which any command that fails ends the test, even in the middle of a loop.

lit's own joins the RUN lines with &&, which switches `set -e` off inside them.
"""

import re
import subprocess
from pathlib import Path

from lit import Test, TestRunner, formats


class StrictShell(formats.FileBasedTest):
    def execute(self, test, _lit_config):
        parsed = TestRunner.parseIntegratedTestScript(test)
        if isinstance(parsed, Test.Result):
            return parsed
        folder, base = TestRunner.getTempPaths(test)
        features = dict.fromkeys(test.config.available_features, True)
        lines = TestRunner.applySubstitutions(parsed, TestRunner.getDefaultSubstitutions(test, folder, base), features)
        # `set -e` lets `a && b` fail in `a`, so each line's status is tested too.
        commands = [re.fullmatch(TestRunner.kPdbgRegex, line)[2] + "\ntest $? = 0\n" for line in lines]

        script = Path(f"{base}.script")
        script.parent.mkdir(parents=True, exist_ok=True)
        script.write_text("set -exo pipefail\n" + "".join(commands))
        done = subprocess.run(
            ["bash", script],
            cwd=script.parent.parent,
            env=test.config.environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            check=False,
        )
        return Test.Result(Test.PASS if done.returncode == 0 else Test.FAIL, done.stdout.decode(errors="replace"))
