"""Small programs on Python frameworks: `frameworks.py NAME`. Each prints NAME=VALUE facts."""

import inspect
import os
import sys
import time

sys.dont_write_bytecode = True


def print_cupti_copies():
    with open("/proc/self/maps") as maps:
        paths = {line.split()[-1] for line in maps if "libcupti" in line}
    print(f"cupti_copies={len(paths)}")


def torch_training():
    import torch
    torch.cuda.nvtx.range_push("training")
    torch.manual_seed(0)
    layers = [torch.nn.Linear(1024, 4096), torch.nn.GELU(), torch.nn.Linear(4096, 1024)]
    model = torch.nn.Sequential(*layers).cuda()
    optimiser = torch.optim.SGD(model.parameters(), lr=0.01)
    batch = torch.randn(2048, 1024, device="cuda")
    for _ in range(3):
        optimiser.zero_grad()
        loss = model(batch).square().mean()
        loss.backward()
        optimiser.step()
    print(f"loss={loss.item():.6f}")
    torch.cuda.nvtx.range_pop()
    print_cupti_copies()


def torch_graph():
    import torch
    values = torch.zeros(1024, device="cuda")
    values.add_(1)
    graph = torch.cuda.CUDAGraph()
    with torch.cuda.graph(graph):
        values.add_(1)
    for _ in range(5):
        graph.replay()
    print(f"sum={int(values[0].item())}")
    print_cupti_copies()


def time_launches(torch, label, count=20000):
    values = torch.zeros(32, device="cuda")
    values.add_(1)
    torch.cuda.synchronize()
    start = time.perf_counter_ns()
    for _ in range(count):
        values.add_(1)
    torch.cuda.synchronize()
    print(f"{label}={(time.perf_counter_ns() - start) // count}")


def torch_profiler():
    import torch
    time_launches(torch, "launch_ns")
    with torch.profiler.profile(activities=[torch.profiler.ProfilerActivity.CUDA]):
        time_launches(torch, "profiled_launch_ns")


def triton_kernels():
    import torch
    import triton_programs
    size = 2048
    a = torch.ones(size, size, device="cuda", dtype=torch.float16)
    c = torch.empty(size, size, device="cuda")
    rows = torch.ones(size, size, device="cuda")
    torch.cuda.profiler.start()
    triton_programs.matmul[(size // 64, size // 64)](a, a, c, size, 64)
    triton_programs.row_sums[(size,)](rows, size)
    torch.cuda.synchronize()
    torch.cuda.profiler.stop()
    print(f"product={int(c[5, 7].item())}")
    lines = inspect.getsource(triton_programs).splitlines()
    line = next(i for i, text in enumerate(lines, 1) if "tl.sum(" in text)
    print(f"hot_file=triton_programs.py\nhot_line={line}\nhot_kernel=row_sums")


def cupy_sum():
    import cupy
    print(f"sum={int(cupy.ones(1024).sum())}")
    print_cupti_copies()


def jax_sum():
    os.environ["XLA_PYTHON_CLIENT_PREALLOCATE"] = "false"
    import jax
    ones = jax.device_put(jax.numpy.ones(1024), jax.devices("gpu")[0])
    print(f"sum={int(ones.sum())}")
    print_cupti_copies()


PROGRAMS = {"torch-training": torch_training, "torch-graph": torch_graph, "jax": jax_sum,
            "torch-profiler": torch_profiler, "triton": triton_kernels, "cupy": cupy_sum}

if __name__ == "__main__":
    PROGRAMS[sys.argv[1]]()
