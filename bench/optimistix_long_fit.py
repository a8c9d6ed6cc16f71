"""Runs gpu_long_fit, then Optimistix's compiled Levenberg-Marquardt on its largest data.

Usage: optimistix_long_fit.py path/to/gpu_long_fit
"""

import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import jax
import jax.numpy as jnp
import lineax
import numpy as np
import optimistix

jax.config.update("jax_enable_x64", True)

TOLERANCES = (1e-4, 1e-8)
REPEATS = 5


def residuals(b: jax.Array, data: tuple[jax.Array, jax.Array]) -> jax.Array:
    x, y = data
    first = b[2] * jnp.exp(-((x - b[3]) ** 2) / b[4] ** 2)
    second = b[5] * jnp.exp(-((x - b[6]) ** 2) / b[7] ** 2)
    return b[0] * jnp.exp(-b[1] * x) + first + second - y


def compare(saved: dict[str, np.ndarray], tolerance: float) -> None:
    solver = optimistix.LevenbergMarquardt(tolerance, tolerance, linear_solver=lineax.Normal(lineax.Cholesky()))

    @jax.jit
    def fit(start: jax.Array, x: jax.Array, y: jax.Array) -> tuple[jax.Array, jax.Array]:
        solution = optimistix.least_squares(residuals, solver, start, (x, y))
        return solution.value, solution.stats["num_steps"]

    arguments = [jnp.asarray(saved[name]) for name in ("start", "x", "y")]
    answer, steps = jax.block_until_ready(fit(*arguments))
    times = []
    for _ in range(REPEATS):
        begin = time.perf_counter()
        jax.block_until_ready(fit(*arguments))
        times.append(1e3 * (time.perf_counter() - begin))
    median = statistics.median(times)
    difference = np.abs(np.asarray(answer) / saved["answer"] - 1).max()
    print(
        f"Optimistix {optimistix.__version__}, JAX {jax.__version__} on {jax.default_backend()}, "
        f"tolerance {tolerance:g}: {median:.1f} ms, {steps} steps, {median / saved['milliseconds'][0]:.1f} times "
        f"optgpu's time; the answers differ by {difference:.1e}"
    )


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        subprocess.run([sys.argv[1], folder], check=True)
        saved = {path.name: np.fromfile(path) for path in Path(folder).iterdir()}
    for tolerance in TOLERANCES if saved else ():
        compare(saved, tolerance)


if __name__ == "__main__":
    main()
