"""What "make install" and "make dist" leave. tests/package/ tries the Debian package."""
import os
import re
import shutil
import subprocess

from harness import BUILD, PATIENCE, SOURCE, SystemTest, built

PROGRAMS = ["boinccmd", "gleaner", "gleaner-demo", "sched_sim"]


def output(*command, **options):
    run = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True,
                         timeout=5 * PATIENCE, **options)
    assert run.returncode == 0, f"{command} exited with {run.returncode}:\n{run.stdout}"
    return run.stdout


def make(*words):
    """Neither the flags nor the directories of a make that runs the tests apply."""
    env = {name: value for name, value in os.environ.items() if not name.startswith(("MAKE", "MFLAGS"))}
    return output("make", "-s", "-C", BUILD, *words, env=env)


class Installed(SystemTest):
    def install(self):
        built("demo/gleaner-demo")
        self.prefix = self.tmp / "prefix"
        make("install-exec", "install-data", f"prefix={self.prefix}", "DESTDIR=")

    def test_the_demo_runs_and_uninstall_leaves_no_file(self):
        self.install()
        printed = output(self.prefix / "bin/gleaner-demo", "--cpu=1", "--container=0", "--size=0.01", "--cuda=0",
                         "--opencl=0", "--opencl_cpu=0", cwd="/")
        self.assertIn("right", printed)
        make("uninstall", f"prefix={self.prefix}", "DESTDIR=")
        self.assertEqual([path for path in self.prefix.rglob("*") if not path.is_dir()], [])

    def test_man_pages_and_completion_have_every_option(self):
        self.install()
        for name in PROGRAMS:
            program = self.prefix / "bin" / name
            options = re.findall(r"^  (--[a-z_]+)", output(program, "--help"), re.M)
            self.assertIn("--version", options)
            page = (self.prefix / f"share/man/man1/{name}.1").read_text().replace("\\-", "-")
            self.assertEqual(re.findall(r"^\.B \\&(--[a-z_]+)", page, re.M), options)
            self.assertNotRegex(page, r"@\w+@")
            self.assertEqual(self.complete(program, "--"), options)
        self.assertEqual(self.complete(self.prefix / "bin/gleaner", "--dir", ""), [])

    def complete(self, program, *words):
        script = ('. "$1"; COMP_LINE=${*:2}; COMP_POINT=${#COMP_LINE}; read -r _ _ _ _ function _ '
                  '<<<"$(complete -p "${2##*/}")"; $function "$2" "${@: -1}" "${@: -2:1}"; '
                  'echo "${COMPREPLY[@]}"')
        path = self.prefix / f"share/bash-completion/completions/{program.name}.bash"
        return output("bash", "-c", script, "", path, program, *words).split()

    def test_systemd_finds_no_fault_in_the_units_and_rates_them_safe(self):
        if not shutil.which("systemd-analyze"):
            self.skipTest("systemd-analyze is not installed")
        self.install()
        units = self.prefix / "lib/systemd/system"
        verify = ["systemd-analyze", "verify", "--man=no"]
        self.assertEqual(output(*verify, *sorted(units.iterdir())), "")
        self.assertEqual(output(*verify, "--user", *(self.prefix / "share/systemd/user").iterdir(),
                                env={**os.environ, "XDG_RUNTIME_DIR": str(self.directory())}), "")
        for name in ["gleaner.service", "gleaner-input@.service"]:
            output("systemd-analyze", "security", "--offline=true", "--threshold=39", units / name)
        (units / "gleaner.service.d").mkdir()
        shutil.copy(self.prefix / "share/gleaner/unconfined.conf", units / "gleaner.service.d")
        self.assertEqual(output(*verify, units / "gleaner.service"), "")


class Tarball(SystemTest):
    def test_it_has_every_tracked_file(self):
        if not (SOURCE / ".git").exists():
            self.skipTest("this is not a git checkout")
        tree = self.tmp / "tree"
        make("distdir-am", f"distdir={tree}", f"top_distdir={tree}")
        tracked = output("git", "-c", "safe.directory=*", "ls-files", cwd=SOURCE).splitlines()
        self.assertEqual([name for name in tracked if not (tree / name).exists()], [".gitignore"])

    def test_no_directory_that_it_takes_whole_can_hold_objects(self):
        names = make("--eval", "extra:; @echo $(EXTRA_DIST)", "extra").split()
        self.assertIn("docs", names)
        self.assertEqual([name for name in names if any((SOURCE / name).rglob("*.c"))], [])

    def test_the_package_has_the_programs_version(self):
        version = re.search(r"\(Gleaner (.*)\)", output(BUILD / "client/gleaner", "--version"))[1]
        self.assertRegex((SOURCE / "packaging/debian/changelog").read_text(), rf"^gleaner \({version}\)")
