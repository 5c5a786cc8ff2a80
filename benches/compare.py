"""Times whole coalmine processes side by side with ccusage, and prints a Markdown table.

Linux only. It needs npm, GNU time and taskset, and 12 GB in the temporary folder.
"""

import argparse
import os
import shutil
import statistics
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

CCUSAGE = "ccusage@20.0.24"
GIGABYTE = 10**9

Command = list[str | Path]


@dataclass
class Timing:
    seconds: float
    peak_mib: float


def run_once(command: Command, logs: Path, scratch: Path) -> Timing:
    """Runs with an empty home, so that neither tool can see the real one."""
    home, peak = scratch / "home", scratch / "peak"
    home.mkdir(exist_ok=True)
    variables = {name: str(home) for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")}
    started = time.perf_counter()
    subprocess.run(
        ["time", "-f", "%M", "-o", peak, *command],
        env={"PATH": os.environ["PATH"], "CLAUDE_CONFIG_DIR": str(logs), **variables},
        cwd=scratch,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        check=True,
    )
    return Timing(time.perf_counter() - started, int(peak.read_text()) / 1024)


def race(commands: dict[str, Command], logs: Path, scratch: Path, runs: int) -> dict[str, Timing]:
    """The commands take turns, so that a busy moment slows them alike. The first turn warms up."""
    turns = [
        {name: run_once(command, logs, scratch) for name, command in commands.items()}
        for _ in range(runs + 1)
    ][1:]
    return {
        name: Timing(
            statistics.median(turn[name].seconds for turn in turns),
            max(turn[name].peak_mib for turn in turns),
        )
        for name in commands
    }


def size_of(folder: Path) -> int:
    return sum(path.stat().st_size for path in folder.rglob("*.jsonl"))


def simulate(coalmine: Path, folder: Path, scale: float, scratch: Path) -> Path:
    command: Command = [coalmine, "dev", "simulate", "--out", folder, "--scale", str(scale)]
    run_once(command, folder, scratch)
    return folder


def join_files(logs: Path, folder: Path) -> Path:
    target = folder / "projects" / "one" / "one.jsonl"
    target.parent.mkdir(parents=True)
    with target.open("wb") as joined:
        for path in sorted(logs.rglob("*.jsonl")):
            joined.write(path.read_bytes())
    return folder


def install_ccusage(scratch: Path) -> Path:
    install: Command = ["npm", "install", "--silent", "--prefix", scratch / "npm", CCUSAGE]
    subprocess.run(install, check=True)
    binary = next((scratch / "npm").glob("node_modules/@ccusage/*/bin/ccusage"))
    binary.chmod(0o755)
    return binary


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--coalmine", type=Path, default=Path("target/release/coalmine"))
    parser.add_argument("--real", type=Path, nargs="*", default=[], help="folders with projects/")
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()
    coalmine = options.coalmine.resolve()

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        ccusage = install_ccusage(scratch)

        def row(label: str, logs: Path, runs: int) -> None:
            report: Command = [coalmine, "report", "--window", "all"]
            daily: Command = [ccusage, "claude", "daily", "--json", "--offline"]
            commands: dict[str, Command] = {
                "ccusage": daily,
                "full": [*report, "--no-archive"],
                "archive": [*report, "--archive", scratch / "archive"],
                "one core": ["taskset", "-c", "0", *report, "--no-archive"],
                "ccusage on one core": ["taskset", "-c", "0", *daily],
            }
            os.sync()
            peer, full, archived, alone, peer_alone = race(commands, logs, scratch, runs).values()
            shutil.rmtree(scratch / "archive")
            print(
                f"| {label} | {size_of(logs) / GIGABYTE:.2f} "
                f"| {peer.seconds:.2f} s, {peer.peak_mib:.0f} MiB "
                f"| {full.seconds:.2f} s ({full.seconds / peer.seconds:.2f}×), "
                f"{full.peak_mib:.0f} MiB "
                f"| {archived.seconds:.2f} s ({archived.seconds / peer.seconds:.2f}×) "
                f"| {alone.seconds / full.seconds:.2f}× "
                f"({peer_alone.seconds / peer.seconds:.2f}×) |",
                flush=True,
            )

        print("| Logs | GB | ccusage | Full report | From the archive | Core speed-up (ccusage) |")
        print("|---|--:|--:|--:|--:|--:|")
        for real in options.real:
            row(f"Real ({real.name})", real.resolve(), options.runs)
        scale = 8 * GIGABYTE / size_of(simulate(coalmine, scratch / "small", 8, scratch))
        small = simulate(coalmine, scratch / "small", scale, scratch)
        row("Simulated", small, options.runs)
        row("Simulated, in one file", join_files(small, scratch / "joined"), options.runs)
        shutil.rmtree(small)
        shutil.rmtree(scratch / "joined")
        # Measured: ten times the bytes takes a little over ten times the scale.
        row("Simulated", simulate(coalmine, scratch / "large", scale * 10.5, scratch), 3)


if __name__ == "__main__":
    main()
