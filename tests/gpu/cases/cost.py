"""What kprof costs. The program times its own loop, so start-up is not counted."""

from trial import calls


def ns_per_launch(run):
    return run.facts["loop"] / run.facts["launches"]


def trace_overhead(trial):
    """Tracing 100 µs kernels costs under 3%, and a flood of empty ones loses no record."""
    bare = ns_per_launch(trial.bare("many 5000 100000"))
    traced = ns_per_launch(trial.profile("trace", "many 5000 100000", keep=False))
    trial.under("overhead in %", 100 * (traced / bare - 1), 3)
    flood = trial.profile("trace", "many 200000 0", keep=False)
    flood.report.unlink(missing_ok=True)
    trial.equal("kernels", calls(flood.document["kernels"]), {"spin": flood.facts["launches"] + 2})
    trial.notes["µs a traced empty launch"] = f"{ns_per_launch(flood) / 1000:.2f}"


def unmatched(trial):
    """100,000 launches that no filter matches add under 10 µs each."""
    bare = ns_per_launch(trial.bare("many 100000 0"))
    run = trial.run(trial.machine.kprof, "-k", "absent", "-o", trial.folder / "empty.kprof",
                    *trial.command("many 100000 0"))
    trial.notes["µs an unprofiled launch"] = f"{bare / 1000:.2f}"
    trial.under("µs added", (ns_per_launch(run) - bare) / 1000, 10)


def replay(trial):
    """Measures the time of a profiled launch against the floor of passes × kernel time."""
    for name in ("quick", "basic", "full"):
        run = trial.profile(f"--set {name}", "many 10 100000", keep=False)
        trial.replayed(run.launches, run.facts["launches"] + 2)
        passes = run.launches[-1]["passes"] or 0
        trial.notes[name] = (f"{ns_per_launch(run) / 1e6:.2f} ms a launch; the floor for {passes} "
                             f"passes is {passes / 10:.1f} ms")
