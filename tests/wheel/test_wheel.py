"""pip makes a wheel of the checkout, and what that installs does the main job far from it."""

import os
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

from pages import BUILD, ROOT


class Wheel(unittest.TestCase):
    def shell(self, command):
        kept = {name: os.environ[name] for name in ["PATH", "XDG_CACHE_HOME"]}
        kept["PATH"] = f"{self.scratch}/\u00e9 env/bin:{kept['PATH']}"
        settings = {"PYTHON": sys.executable, "ROOT": ROOT, "BUILD": BUILD, "PIP_NO_INDEX": "1"}
        done = subprocess.run(
            ["bash", "-ec", command], cwd=self.scratch, env=kept | settings, capture_output=True, text=True, check=False
        )
        self.assertEqual(done.returncode, 0, f"$ {command}\n{done.stdout}{done.stderr}")
        return done.stdout

    def test_it(self):
        with tempfile.TemporaryDirectory() as self.scratch:
            self.shell('"$PYTHON" -m venv --system-site-packages "\u00e9 env"')
            self.shell('python -m pip wheel --no-build-isolation --config-settings "build-dir=$BUILD" "$ROOT"')
            self.shell("python -m pip install wavekiln-*.whl && cp -r ./*env/share/doc/wavekiln/examples .")

            self.assertEqual(self.shell("command -v wavekiln"), f"{self.scratch}/\u00e9 env/bin/wavekiln\n")
            self.assertIn("y matches", self.shell("examples/command_line.sh"))
            self.assertIn("2 4 6 8 10", self.shell("examples/assembly_kernel/run.sh gfx942"))
            self.assertIn("[11,  22", self.shell("wavekiln run --device emu:gfx942 -- examples/vector_add.mlir"))
            self.assertIn("4 passed", self.shell("python -m pytest -q examples/python/test_saxpy.py"))
            listed = "import pathlib, wavekiln as w; print(w.disasm(w.compile(pathlib.Path(%r), target='gfx90a')))"
            self.assertIn("s_endpgm", self.shell(f'python -c "{listed % "examples/saxpy.ll"}"'))

            self.shell("python -m pip uninstall --yes wavekiln")
            self.assertEqual([path for path in Path(self.scratch).glob("*env/**/*wavekiln*") if path.is_file()], [])


if __name__ == "__main__":
    unittest.main()
