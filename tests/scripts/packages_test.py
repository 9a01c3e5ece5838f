"""Runs install_missing against stand-ins for the package tools, which only record their calls."""

import shutil
import subprocess
import tempfile
import unittest
from pathlib import Path

SCRIPT = Path(__file__).resolve().parents[2] / "scripts/packages.sh"
BASH = shutil.which("bash")


def install(user_id, **tools):
    stand_ins = {
        "id": f"echo {user_id}",
        "dpkg-query": "[[ $3 == present ]] && echo installed",
        "apt-get": 'echo "apt-get $*"',
        "env": 'shift; "$@"',
    } | tools
    with tempfile.TemporaryDirectory() as folder:
        for name, body in stand_ins.items():
            (Path(folder) / name).write_text(f"#!{BASH}\n{body}\n")
            (Path(folder) / name).chmod(0o755)
        command = [BASH, "-c", 'source "$0"; install_missing present absent', SCRIPT]
        return subprocess.run(command, env={"PATH": folder}, capture_output=True, text=True, check=False)


class InstallMissing(unittest.TestCase):
    def test_root_installs_only_what_is_missing_and_keeps_standard_output_clean(self):
        done = install(0)
        self.assertEqual((done.returncode, done.stdout), (0, ""))
        self.assertRegex(done.stderr, r"apt-get install .*recommends absent\n")

    def test_a_user_is_told_before_sudo_runs(self):
        done = install(1000, sudo='echo "SUDO RAN"; "$@"')
        self.assertEqual(done.returncode, 0)
        self.assertLess(done.stderr.index("through sudo"), done.stderr.index("SUDO RAN"))

    def test_without_a_working_sudo_the_packages_are_listed(self):
        for tools in ({}, {"sudo": "exit 1"}):
            done = install(1000, **tools)
            self.assertEqual(done.returncode, 2)
            self.assertIn("try again: apt-get install absent", done.stderr)

    def test_nothing_happens_when_all_is_there(self):
        done = install(1000, **{"dpkg-query": "echo installed"})
        self.assertEqual((done.returncode, done.stderr), (0, ""))


unittest.main()
