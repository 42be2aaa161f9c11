"""The demo project, served on its own."""
import re
import subprocess

from .base import PATIENCE, built, wait_until


class DemoProject:
    """The options are gleaner-demo's: cpu, cuda, opencl, opencl_cpu and container count tasks, `size`
    scales their work, and `pause` is the seconds that an app rests after each of its 20 steps."""

    def __init__(self, directory, **options):
        options = {"cpu": 2, "cuda": 0, "opencl": 0, "opencl_cpu": 0, "container": 0, "size": 0.01,
                   **options}
        words = [f"--{name}" if value is True else f"--{name}={value}"
                 for name, value in options.items()]
        self.output = directory / "output"
        with self.output.open("w") as output:
            self.process = subprocess.Popen(
                [built("demo/gleaner-demo"), "--serve", directory, *words], stdout=output)
        self.url, self.key = wait_until(self._address, "the demo project").groups()
        self.certificate = (directory / "ca-bundle.crt").read_text()

    def _address(self):
        assert self.process.poll() is None, "the demo project exited"
        return re.search(r"--project_attach (\S+) (\w+)\n", self.output.read_text())

    def verdicts(self):
        """For each reported task "right", "wrong" or "failed". Names are like cpu_1."""
        return dict(re.findall(r"^(\w+): (right|wrong|failed)\b", self.output.read_text(), re.M))

    def wait_verdicts(self, count, patience=PATIENCE):
        wait_until(lambda: len(self.verdicts()) >= count, f"{count} reports", patience)
        return self.verdicts()

    def totals(self):
        """Ends the project, and returns what it served, such as {"downloads": 3}."""
        self.close()
        line = self.output.read_text().partition("Served ")[2].strip()
        return {name: int(count) for count, name in re.findall(r"(\d+) ([a-z ]+)", line)}

    def close(self):
        self.process.terminate()
        self.process.wait(PATIENCE)
