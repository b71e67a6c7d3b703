"""Runs each benchmark in a process of its own, so that none warms or burdens another."""

import subprocess
import sys

BENCHMARKS = (
    "networks",
    "workers",
    "cox",
    "metrics",
    "encoders",
    "quality",
    "history",
    "pipeline",
    "readers",
    "explorer",
    "patentability",
)

for name in sys.argv[1:] or BENCHMARKS:
    if name not in BENCHMARKS:
        sys.exit(f"There is no benchmark {name!r}. Choose from: {', '.join(BENCHMARKS)}.")
    print(f"\n## {name}", flush=True)
    subprocess.run([sys.executable, "-m", f"benchmarks.{name}"], check=True)
