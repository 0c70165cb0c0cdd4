"""Times a step from Python against the same calls in Rust, and checks that they decide alike.

    cargo build --release --manifest-path python/Cargo.toml --example twin
    python python/benches/step.py python/target/release/examples/twin

The two sides take turns, step by step. Each figure is the median of the steps after the first 40.
"""

import argparse
import subprocess
import sys
import time
from typing import Literal

import numpy as np

import islesleep

SETTLING = 40


def compare(
    twin: str,
    count: int,
    steps: int,
    *,
    moving: int,
    listed: bool,
    packed: bool = False,
    sleepers: Literal["frozen", "unread"] = "frozen",
) -> str:
    """Stacks of four on body 0. `packed` makes the columns slices of one float64 array, with w first."""
    rows = np.arange(count + 1)
    state = np.zeros((count + 1, 13))
    state[:, 0], state[:, 3 if packed else 6], state[1 : moving + 1, 7] = rows, 1, 1
    columns = np.split(state, [3, 7, 10], axis=1)
    position, rotation, velocity, spin = columns if packed else [c.astype(np.float32) for c in columns]
    contacts = np.stack([rows, np.where(rows % 4 == 1, 0, rows - 1)], axis=1)[1:]
    kind = np.where(rows == 0, "static", "dynamic")
    sleep = islesleep.Evaluator(
        count + 1, kind=kind, quaternions="wxyz" if packed else "xyzw", sleepers=sleepers
    )

    times = []
    command = [twin, str(count), str(moving), str(int(listed))]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, text=True) as rust:
        assert rust.stdin and rust.stdout
        for step in range(SETTLING + steps):
            print(file=rust.stdin, flush=True)
            rust_step, rust_queries, rust_hash = rust.stdout.readline().split()
            start = time.perf_counter()
            awake = sleep.step(
                1 / 60,
                position=position,
                rotation=rotation,
                velocity=velocity,
                angular_velocity=spin,
                contacts=contacts if listed or step == 0 else None,
            )
            middle = time.perf_counter()
            _ = sleep.states, sleep.islands
            end = time.perf_counter()
            times.append(
                [middle - start, float(rust_step), end - start, float(rust_step) + float(rust_queries)]
            )
            if sleep.decision_hash != int(rust_hash):
                sys.exit(f"error: Python and Rust decide differently at step {step}")
    if awake.sum() != moving:
        sys.exit(f"error: {awake.sum()} bodies are awake, not the {moving} that move")
    medians = 1e3 * np.median(times[SETTLING:], axis=0).reshape(2, 2)
    return " | ".join(f"{python:.3g} | {rust:.3g} | {python / rust:.2f}" for python, rust in medians)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("twin", help="the program built from twin.rs")
    parser.add_argument("--bodies", type=int, default=100_000, help="a multiple of 4, from 100")
    parser.add_argument("--steps", type=int, default=200)
    args = parser.parse_args()
    run, count = (args.twin, args.bodies, args.steps), args.bodies
    print("case | Python, ms | Rust, ms | ratio | with states and islands: Python | Rust | ratio")
    print("all awake, contacts listed |", compare(*run, moving=count, listed=True))
    print("the same, float64 slices |", compare(*run, moving=count, listed=True, packed=True))
    print("all awake, contacts kept |", compare(*run, moving=count, listed=False))
    print("the same, float64 slices |", compare(*run, moving=count, listed=False, packed=True))
    print("100 awake, contacts listed |", compare(*run, moving=100, listed=True))
    print("100 awake, contacts kept |", compare(*run, moving=100, listed=False))
    print("the same, sleepers unread |", compare(*run, moving=100, listed=False, sleepers="unread"))
    print("The decision hashes were equal at every step.")


if __name__ == "__main__":
    main()
