"""Live runs on the stand-in driver. tests/standin/README.md describes scenarios and programs."""

import collections
import json
import os
import signal
import subprocess
import time

from harness import BUILD, KPROF, SANITIZER_STATUS, Case, main

__all__ = ["APP", "CUBINS", "CUPTI", "DRIVER", "LiveCase", "main"]

STANDIN = BUILD / "standin"
APP = STANDIN / "app"
DRIVER = STANDIN / "driver"
CUPTI = STANDIN / "cupti" / "libcupti.so.13"
CUBINS = STANDIN / "cubins"

# NVTX's own header reads its table of functions, unlocked, while the first call fills it in. So
# that TSan reports kprof's races alone, a program makes that call before it starts threads.
START_NVTX = "mark start;"

Call = collections.namedtuple("Call", "pid tid who name detail")


class LiveCase(Case):
    """Every process of the test finds the stand-in, and any misuse of it fails the test."""

    def setUp(self):
        super().setUp()
        self.log = self.dir / "standin.log"
        self.env.pop("CUDA_VISIBLE_DEVICES", None)
        self.env.update(LD_LIBRARY_PATH=str(DRIVER), KPROF_CUPTI=str(CUPTI),
                        STANDIN_LOG=str(self.log),
                        STANDIN_SCENARIO=str(self.write("standin.scenario", "")))
        self.addCleanup(self.assert_no_misuse)

    def scenario(self, text):
        """Sets the scenario for the runs that follow."""
        self.write("standin.scenario", text)

    def forget_calls(self):
        self.assert_no_misuse()
        self.log.unlink(missing_ok=True)

    def kprof(self, *args, **options):
        try:
            return super().kprof(*args, **options)
        finally:
            self.assert_no_misuse()

    def live(self, *args, program, scenario=None, **options):
        """Runs `kprof ARGS app PROGRAM`. The call log then holds this run alone."""
        self._prepare(scenario)
        return self.kprof(*args, APP, program, **options)

    def live_json(self, *args, program, scenario=None, **options):
        """As live(), and returns the JSON document. ARGS may start with a subcommand."""
        path = self.dir / "live.json"
        path.unlink(missing_ok=True)
        self.live(*args, "--format", "json", "--output-file", path, program=program,
                  scenario=scenario, **options)
        return json.loads(path.read_text())

    def bare(self, program, scenario=None, status=0, env=None):
        """Runs the program without kprof."""
        self._prepare(scenario)
        done = subprocess.run([APP, program], cwd=self.dir, capture_output=True, timeout=120,
                              env={**self.env, **(env or {})}, encoding="utf-8")
        self.assertNotEqual(done.returncode, SANITIZER_STATUS, done.stderr)
        if status is not None:
            self.assertEqual(done.returncode, status, done.stdout + done.stderr)
        return done

    def start(self, *args, program, scenario=None, env=None):
        """Starts a live run in a process group of its own, which ends with the test."""
        self._prepare(scenario)
        process = subprocess.Popen([KPROF, *map(str, args), APP, program], cwd=self.dir,
                                   env={**self.env, **(env or {})}, encoding="utf-8",
                                   stdout=subprocess.PIPE, stderr=subprocess.PIPE,
                                   start_new_session=True)
        self.addCleanup(_stop, process)
        return process

    def await_file(self, name, seconds=60):
        """Waits for the program's `touch NAME`."""
        deadline = time.monotonic() + seconds
        while not (self.dir / name).exists():
            self.assertLess(time.monotonic(), deadline, f"{name} never appeared")
            time.sleep(0.01)

    def calls(self, name=None, who=None):
        """The call log in order, or the part with that function or event name, or that caller."""
        text = self.log.read_text(errors="replace") if self.log.exists() else ""
        rows = ((line.split(" ", 4) + [""])[:5] for line in text.split("\n")[:-1])
        calls = (Call(int(pid), int(tid), *rest) for pid, tid, *rest in rows)
        return [call for call in calls if name in (None, call.name) and who in (None, call.who)]

    def count(self, name, who=None):
        return len(self.calls(name, who))

    def assert_no_misuse(self):
        broken = [call.detail for call in self.calls("MISUSE")]
        if broken:
            self.log.unlink()
            self.fail("the stand-in driver was misused: " + "; ".join(broken))

    def _prepare(self, scenario):
        self.forget_calls()
        if scenario is not None:
            self.scenario(scenario)


def _stop(process):
    if process.poll() is None:
        os.killpg(process.pid, signal.SIGKILL)
    process.communicate()
