"""Measure DTS's duels per CPU second over its first 3,000 duels with 201 arms, its slowest stage.

Run it as `python -m benchmarks.dts_start [SOURCE]`. With the source of another release, the two
releases take turns. Their mean regrets should differ only by chance.
"""

import subprocess
import sys
from pathlib import Path

_PROGRAM = """
import time
from bandits import simulate_regret
simulate_regret("arith6", "dts", horizon=1, trials=1)  # compiles
started = time.process_time()
results = simulate_regret("arith201", "dts", horizon=3000, trials=10, jobs=1, progress=False)
seconds = time.process_time() - started
print(f"{30_000 / seconds:,.0f} duels a second, regret", results.rows[-1]["regret"])
"""


def main() -> None:
    for source in [Path(__file__).parents[1], *map(Path, sys.argv[1:])] * 3:
        printed = subprocess.check_output([sys.executable, "-c", _PROGRAM], cwd=source, text=True)
        print(f"{source}: {printed}", end="", flush=True)


if __name__ == "__main__":
    main()
