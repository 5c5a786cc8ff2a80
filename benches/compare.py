"""Times whole coalmine processes side by side with ccusage, and prints the results as Markdown.

Linux only. It needs npm, GNU time and 12 GB in the temporary folder.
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

from inputs import copy_logs, copy_rollouts, join_logs, logs_in, renamed, size_of, write_cycles

CCUSAGE = "ccusage@20.0.24"
GIGABYTE = 10**9
SCALE_OF_TEN_GIGABYTES = 120

Command = list[str | Path]


@dataclass
class Timing:
    seconds: float
    peak_mib: float

    def __str__(self) -> str:
        return f"{self.seconds:.2f} s, {self.peak_mib:.0f} MiB"


def run_once(command: Command, logs: Path, scratch: Path) -> Timing:
    """Runs with an empty home, so that neither tool can see the real one."""
    home, peak = scratch / "home", scratch / "peak"
    home.mkdir(exist_ok=True)
    variables = {name: str(home) for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")}
    variables |= {name: str(logs) for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME")}
    started = time.perf_counter()
    result = subprocess.run(
        ["time", "--quiet", "-f", "%M", "-o", peak, *command],
        env={"PATH": os.environ["PATH"], **variables},
        cwd=scratch,
        stdout=subprocess.DEVNULL,
        stderr=subprocess.DEVNULL,
        check=False,
    )
    seconds = time.perf_counter() - started
    # `check` exits 1 while an alert stands.
    if (command[1], result.returncode) != ("check", 1):
        result.check_returncode()
    return Timing(seconds, int(peak.read_text()) / 1024)


def typical(timings: list[Timing]) -> Timing:
    """The first run only warms up."""
    return Timing(
        statistics.median(timing.seconds for timing in timings[1:]),
        max(timing.peak_mib for timing in timings[1:]),
    )


def race(commands: dict[str, Command], logs: Path, scratch: Path, runs: int) -> dict[str, Timing]:
    """The commands take turns, so that a busy moment slows them alike."""
    turns = [
        {name: run_once(command, logs, scratch) for name, command in commands.items()}
        for _ in range(runs + 1)
    ]
    return {name: typical([turn[name] for turn in turns]) for name in commands}


def install_ccusage(scratch: Path) -> Path:
    install: Command = ["npm", "install", "--silent", "--prefix", scratch / "npm", CCUSAGE]
    subprocess.run(install, check=True)
    binary = next((scratch / "npm").glob("node_modules/@ccusage/*/bin/ccusage"))
    binary.chmod(0o755)
    return binary


@dataclass
class Bench:
    coalmine: Path
    ccusage: Path
    scratch: Path
    runs: int

    def against_ccusage(self, label: str, logs: Path, runs: int) -> None:
        """Prints a row of the table, and deletes the logs."""
        report: Command = [self.coalmine, "report", "--window", "all"]
        commands: dict[str, Command] = {
            "ccusage": [self.ccusage, "claude", "daily", "--json", "--offline"],
            "full": [*report, "--no-archive"],
            "archive": [*report, "--archive", logs / "archive"],
        }
        os.sync()
        peer, *ours = race(commands, logs, self.scratch, runs).values()
        cells = [f"{timing} ({timing.seconds / peer.seconds:.2f}×)" for timing in ours]
        print(f"| {label} | {size_of(logs) / GIGABYTE:.2f} | {peer} | {' | '.join(cells)} |")
        shutil.rmtree(logs)

    def simulate(self, scale: float) -> Path:
        folder = self.scratch / "simulated"
        options: Command = ["--out", folder, "--scale", str(scale)]
        run_once([self.coalmine, "dev", "simulate", *options], folder, self.scratch)
        return folder

    def long_archive(self, real: Path, last_day: str) -> None:
        commands: dict[str, Command] = {}
        for copies in (1, 10):
            logs = copy_logs(real, self.scratch / "years", copies, years=1)
            archive = self.scratch / f"archive-{copies}"
            run_once([self.coalmine, "archive", "--archive", archive], logs, self.scratch)
            shutil.rmtree(logs)
            commands[str(copies)] = [self.coalmine, "report", archive, "--until", last_day]
        short, long = race(commands, self.scratch, self.scratch, self.runs).values()
        print(f"- 60 days of an archive: {short}. Of one ten times as long: {long}", end=" ")
        print(f"({long.seconds / short.seconds:.2f}×)")

    def daily_check(self, real: Path) -> None:
        logs = copy_logs(real, self.scratch / "daily", 5)
        sessions = sorted(logs_in(real), key=lambda path: path.stat().st_size)
        session = sessions[len(sessions) // 2].read_bytes()
        checks = []
        for run in range(self.runs + 1):
            (logs / "projects" / f"{run}.jsonl").write_bytes(
                renamed(session, b"%02x" % (16 + run), 0)
            )
            checks.append(run_once([self.coalmine, "check"], logs, self.scratch))
        print(f"- `check` after one new session, on 1 GB: {typical(checks)}")
        (line,) = race({"": [self.coalmine, "statusline"]}, logs, self.scratch, self.runs).values()
        print(f"- `statusline`: {line.seconds * 1000:.0f} ms")
        shutil.rmtree(logs)

    def codex_usage(self, real: Path) -> None:
        logs = copy_rollouts(real, self.scratch / "codex", round(GIGABYTE / size_of(real)))
        commands: dict[str, Command] = {
            "ccusage": [self.ccusage, "codex", "daily", "--json", "--offline"],
            "full": [self.coalmine, "usage", "--json", "--no-archive"],
            "archive": [self.coalmine, "usage", "--json", "--archive", logs / "archive"],
        }
        os.sync()
        peer, full, archived = race(commands, logs, self.scratch, self.runs).values()
        print(f"- `usage` on 1 GB of Codex's logs: {full}; from the archive: {archived}.", end=" ")
        print(f"ccusage: {peer}")

    def probe_history(self) -> None:
        records = write_cycles(self.scratch / "cycles.jsonl", 1_000_000)
        command: Command = [self.coalmine, "history", records, "--window", "all"]
        (timing,) = race({"history": command}, self.scratch, self.scratch, 3).values()
        print(f"- `history` on a million records: {timing}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("real", type=Path, help="a folder with projects/, of about 200 MB")
    parser.add_argument("last_day", help="the last date in those logs")
    parser.add_argument("--codex", type=Path, help="a folder of Codex's logs")
    parser.add_argument("--coalmine", type=Path, default=Path("target/release/coalmine"))
    parser.add_argument("--runs", type=int, default=9)
    options = parser.parse_args()
    real, runs = options.real.resolve(), options.runs

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        bench = Bench(options.coalmine.resolve(), install_ccusage(scratch), scratch, runs)
        print("| Logs | GB | ccusage | Full report | From the archive |")
        print("|---|--:|--:|--:|--:|")
        half = copy_logs(real, scratch / "half", 1, step=2)
        bench.against_ccusage("Real, every second file", half, runs)
        copies = copy_logs(real, scratch / "copies", 5)
        joined = join_logs(copies, scratch / "joined")
        bench.against_ccusage("Real, five copies with new ids", copies, runs)
        bench.against_ccusage("The same, in one file", joined, 3)
        bench.against_ccusage("Simulated", bench.simulate(SCALE_OF_TEN_GIGABYTES), 1)
        print()
        bench.long_archive(real, options.last_day)
        bench.daily_check(real)
        bench.probe_history()
        if options.codex:
            bench.codex_usage(options.codex)


if __name__ == "__main__":
    main()
