"""--top: one traced run ranks the kernels, and a second profiles a typical launch of each."""

from standin import APP, LiveCase, main

SCENARIO = """
kernel heavy_memory ns=900000
kernel often_compute ns=100000
kernel tiny_latency ns=1000
kernel in_graph ns=5000000
"""
PROGRAM = "launch heavy_memory; repeat 6 { launch often_compute; launch tiny_latency }"


class Top(LiveCase):
    def top(self, count, *args, program=PROGRAM, **options):
        launches = self.live_json("--top", count, *args, program=program, scenario=SCENARIO,
                                  **options)["launches"]
        return {launch["kernel"]: launch for launch in launches}

    def test_the_costliest_kernels_get_a_share_and_a_verdict(self):
        found = self.top(2)
        self.assertEqual({name: launch["verdict"]["bound"] for name, launch in found.items()},
                         {"heavy_memory": "memory", "often_compute": "compute"})
        often = found["often_compute"]["metrics"]
        self.assertEqual((often["trace__calls"], often["trace__total_ns"]), (6, 600000))
        self.assertAlmostEqual(often["trace__share_pct"], 100 * 600 / 1506)
        self.assertEqual(self.count("cuptiRangeProfilerStart"), 2)

    def test_it_says_beforehand_that_the_program_runs_twice(self):
        out = self.live("--top", 1, program=PROGRAM + "; print ran", scenario=SCENARIO).stdout
        self.assertEqual(out.count("ran\n"), 2)
        self.assertLess(out.index("runs the program twice"), out.index("ran\n"))
        self.assertRegex(out, r"heavy_memory .* 60% .*memory")

    def test_the_report_holds_the_timeline_too(self):
        self.live("--top", 1, "-o", "both", program=PROGRAM, scenario=SCENARIO)
        traced = self.kprof("trace", "-i", "both.kprof", "--format", "json").stdout
        self.assertIn("tiny_latency", traced)
        self.assertEqual(len(self.json("-i", "both.kprof")["launches"]), 1)

    def test_a_name_filter_narrows_the_list(self):
        self.assertEqual(list(self.top(1, "-k", "regex:tiny")), ["tiny_latency"])
        self.assertIn("No kernels were profiled",
                      self.live("--top", 1, "-k", "absent", program=PROGRAM).stdout)

    def test_warm_up_can_be_left_out(self):
        found = self.top(1, "--profile-from-start", "off", program=(
            "launch heavy_memory; launch often_compute grid=7; profiler-start;"
            "launch often_compute grid=5000; profiler-stop"))
        self.assertEqual({name: launch["grid"][0] for name, launch in found.items()},
                         {"often_compute": 5000})

    def test_a_graph_kernel_keeps_its_traced_time(self):
        found = self.top(2, program="stream s; capture g stream=s { launch in_graph stream=s };"
                                    "graph g stream=s; launch heavy_memory")
        self.assertEqual(found["in_graph"]["metrics"]["gpu__time_duration.sum"], 5000000)
        self.assertEqual(found["in_graph"]["verdict"]["bound"], "unknown")
        self.assertEqual(found["heavy_memory"]["verdict"]["bound"], "memory")

    def test_a_second_run_that_differs_is_reported(self):
        self.scenario(SCENARIO)
        script = (f"if [ -e once ]; then {APP} 'launch often_compute grid=99';"
                  f"else touch once; {APP} 'launch heavy_memory; launch often_compute'; fi")
        out = self.kprof("--top", 2, "--page", "summary", "sh", "-c", script).stdout
        self.assertIn("heavy_memory has only its traced time", out)
        self.assertIn("often_compute had another grid", out)

    def test_an_interrupted_first_run_is_not_repeated(self):
        done = self.live("--top", 1, status=None, scenario=SCENARIO,
                         program="launch heavy_memory; sync; print ran; signal-parent TERM; pause")
        self.assertEqual(done.stdout.count("ran\n"), 1)
        self.assertNotEqual(done.returncode, 0)


if __name__ == "__main__":
    main()
