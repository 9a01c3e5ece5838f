"""Installs and packages the build that is the first argument, and uses the result away from the checkout."""

import os
import re
import shutil
import subprocess
import sys
import tarfile
import tempfile
import unittest
from pathlib import Path

BUILD = Path(sys.argv.pop(1)).resolve()
ROOT = Path(__file__).resolve().parents[2]


def run(*words, **options):
    done = subprocess.run([str(word) for word in words], capture_output=True, text=True, check=False, **options)
    assert done.returncode == 0, f"{words}\n{done.stdout}{done.stderr}"
    return done


class Installation(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.folder = Path(cls.enterClassContext(tempfile.TemporaryDirectory()))
        run("cmake", "--install", BUILD, "--prefix", cls.folder / "first")
        cls.prefix = (cls.folder / "first").rename(cls.folder / "moved here")
        cls.program = cls.prefix / "bin/predict-cli"
        cls.examples = cls.prefix / "share/ringside/scenarios"
        cls.commands = re.findall(r"^  ([a-z]+) ", run(cls.program, "--help").stdout, flags=re.M)

    def test_it_predicts_and_says_where_its_examples_are(self):
        example = "8gpu_2node.toml"
        self.assertEqual(
            run(self.program, example, cwd=self.examples).stdout,
            run(BUILD / "bin/predict-cli", ROOT / "scenarios" / example).stdout,
        )
        self.assertIn(str(self.examples), run(self.program, "--help").stdout)
        self.assertNotRegex(run("ldd", self.program).stdout, r"lib(mpi|cuda|nccl)")

    def test_the_tuner_plugin_needs_only_the_c_library(self):
        (plugin,) = self.prefix.glob("lib*/**/libnccl-tuner-ringside.so")
        self.assertEqual(re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "-d", plugin).stdout), ["libc.so.6"])

    def test_the_workers_stand_beside_it(self):
        for worker in BUILD.glob("bin/ringside-[mn][pc]*"):
            self.assertEqual(run(self.prefix / "bin" / worker.name, "--version").stdout.split()[0], worker.name)
            self.assertIn("Example: ", run(self.prefix / "bin" / worker.name, "--help").stdout)
            plan = run(self.program, "measure", "--backend", worker.name.split("-")[1], "--dry-run").stdout
            self.assertIn(str(self.prefix / "bin" / worker.name), plan)

    def test_the_program_of_the_manual_builds_against_it(self):
        blocks = dict(re.findall(r"^```(\w+)\n(.*?)^```", (ROOT / "docs/library.md").read_text(), flags=re.M | re.S))
        project = self.folder / "downstream"
        project.mkdir()
        (project / "CMakeLists.txt").write_text(blocks["cmake"])
        (project / "main.cpp").write_text(blocks["cpp"])
        options = [f"-DCMAKE_PREFIX_PATH={self.prefix}", "-DCMAKE_CXX_FLAGS=-Wall -Wextra -Werror", "-GNinja"]
        run("cmake", "-S", project, "-B", project / "build", *options)
        run("cmake", "--build", project / "build")
        printed = run(project / "build/budget", self.examples / "8gpu_2node.toml").stdout
        row = run(self.program, self.examples / "8gpu_2node.toml", "--set=cluster.nodes=16", "-b1G", "-e1G").stdout
        self.assertAlmostEqual(float(printed.split()[0]) * 1000, float(row.splitlines()[-1].split()[5]), delta=0.1)

    def test_the_library_shows_nothing_internal(self):
        (library,) = self.prefix.glob("lib*/**/libringside.so")
        symbols = run("nm", "--dynamic", "--demangle", "--defined-only", library).stdout
        self.assertIn("ringside::api::Scenario::predict", symbols)
        self.assertEqual(re.findall(r".*ringside::(?!api::).*", symbols), [])

    def test_the_man_page_has_every_option(self):
        done = run("groff", "-man", "-Tascii", "-ww", "-P-cbou", self.prefix / "share/man/man1/predict-cli.1")
        self.assertEqual(done.stderr, "")
        self.assertIn("capacity", self.commands)
        for command in self.commands:
            section = re.search(rf"^   {command}\n(.*?)^ {{0,3}}\w", done.stdout, flags=re.M | re.S)[1]
            options = set(re.findall(r"--[\w-]+", run(self.program, command, "--help").stdout)) - {"--help"}
            self.assertLessEqual(options, set(re.findall(r"--[\w-]+", section)))

    def test_completion(self):
        def offers(*words):
            script = 'source "$0"; COMP_WORDS=(predict-cli "$@"); COMP_CWORD=$#; _predict_cli; echo "${COMPREPLY[*]}"'
            completion = self.prefix / "share/bash-completion/completions/predict-cli"
            return run("bash", "-c", script, completion, *words, cwd=self.examples).stdout.split()

        self.assertEqual(offers("c"), ["calibrate", "check", "compare", "capacity", "cpu_mpi.toml"])
        self.assertEqual(offers("capacity", "--va"), ["--vary"])
        self.assertEqual(offers("a.toml", "--engine", ""), ["analytic", "flow"])
        self.assertEqual(offers("check", "--format", "j"), ["json", "junit"])
        self.assertEqual(offers("read", "--format", "j"), ["json"])
        run("zsh", "-n", self.prefix / "share/zsh/vendor-completions/_predict-cli")

    def test_the_archive_brings_its_libraries(self):
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "TGZ", "-B", self.folder / "tgz")
        (archive,) = self.folder.glob("tgz/*.tar.gz")
        run("tar", "xf", archive, cwd=self.folder)
        with tarfile.open(archive) as packed:
            (top,) = {name.split("/")[0] for name in packed.getnames()}
        program = self.folder / top / "bin/predict-cli"
        run(program, self.folder / top / "share/ringside/scenarios/nvl72.toml")
        foreign = [line for line in run("ldd", program).stdout.splitlines() if "=>" in line and top not in line]
        self.assertLessEqual(
            {line.split(".")[0].strip() for line in foreign}, {"libc", "libm", "libgcc_s", "libstdc++"}
        )

    @unittest.skipUnless(shutil.which("dpkg-deb"), "not a Debian system")
    def test_the_debian_package_needs_neither_cuda_nor_mpi(self):
        run("cpack", "--config", BUILD / "CPackConfig.cmake", "-G", "DEB", "-B", self.folder / "deb")
        (package,) = self.folder.glob("deb/ringside_*.deb")
        needs = run("dpkg-deb", "--field", package, "Depends").stdout
        self.assertIn("libfmt", needs)
        self.assertNotRegex(needs, "mpi|cuda|nccl")
        run("dpkg-deb", "--extract", package, self.folder / "root")
        self.assertEqual(os.listdir(self.folder / "root/usr/bin"), ["predict-cli"])  # noqa: PTH208
        version = run(self.folder / "root/usr/bin/predict-cli", "--version").stdout.split()[-1]
        self.assertEqual(run("dpkg-deb", "--field", package, "Version").stdout.strip(), version)


unittest.main()
