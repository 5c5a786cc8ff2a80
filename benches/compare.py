"""Times whole coalmine processes side by side with ccusage, and prints the results as Markdown.

Linux only. It needs npm, GNU time and 12 GB in the temporary folder.
--instructions needs valgrind.
"""

import argparse
import os
import re
import shutil
import statistics
import subprocess
import tempfile
import time
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import inputs

CCUSAGE = "ccusage@20.0.24"
GIGABYTE = 10**9
# Every so many of the people's logs come to about these sizes.
STEP_OF_100_MB = 20
STEP_OF_1_GB = 2
# Stands for an archive of the program's own, since two releases would recount each other's rows.
ARCHIVE = "ARCHIVE"
REPORT = ["report", "--window", "all"]
CLAUDE_DAILY = ["claude", "daily", "--json", "--offline"]

Command = list[str | Path]


@dataclass
class Timing:
    seconds: float
    peak_mib: float


def run_once(command: Command, logs: Path, scratch: Path, tool: Command | None = None) -> Timing:
    """Runs with an empty home, so that no program can see the real one."""
    home, peak = scratch / "home", scratch / "peak"
    home.mkdir(exist_ok=True)
    variables = {name: str(home) for name in ("HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME")}
    variables |= {name: str(logs) for name in ("CLAUDE_CONFIG_DIR", "CODEX_HOME")}
    started = time.perf_counter()
    result = subprocess.run(
        ["time", "--quiet", "-f", "%M", "-o", peak, *(tool or []), *command],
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


def instructions(command: Command, logs: Path, scratch: Path) -> float:
    """Outside the kernel. They move much less than times do, between runs and between machines."""
    counts = scratch / "instructions"
    tool: Command = ["valgrind", "--tool=cachegrind", f"--cachegrind-out-file={counts}"]
    run_once(command, logs, scratch, tool)
    return float(re.findall(r"summary: (\d+)", counts.read_text())[0])


def install_ccusage(scratch: Path) -> Path:
    install: Command = ["npm", "install", "--silent", "--prefix", scratch / "npm", CCUSAGE]
    subprocess.run(install, check=True)
    binary = next((scratch / "npm").glob("node_modules/@ccusage/*/bin/ccusage"))
    binary.chmod(0o755)
    return binary


@dataclass
class Bench:
    coalmines: list[Path]
    ccusage: Path
    scratch: Path
    runs: int
    counts_instructions: bool

    def command(self, index: int, arguments: list[str], logs: Path) -> Command:
        own = [logs / f"archive-{index}" if word == ARCHIVE else word for word in arguments]
        return [self.coalmines[index], *own]

    def row(
        self,
        label: str,
        logs: Path,
        arguments: list[str],
        peer: list[str] | None = CLAUDE_DAILY,
        *,
        is_long: bool = False,
        before_each: Callable[[], None] = lambda: None,
    ) -> None:
        """The programs take turns, so that a busy moment slows them alike. The first warms up."""
        commands = [self.command(index, arguments, logs) for index in range(len(self.coalmines))]
        commands += [[self.ccusage, *peer]] if peer else []
        os.sync()
        turns = []
        for _ in range(2 if is_long else self.runs + 1):
            before_each()
            turns.append([run_once(command, logs, self.scratch) for command in commands])
        own = list(zip(*turns[1:], strict=True))
        seconds = [statistics.median(run.seconds for run in runs) for runs in own]
        cells = []
        before_each()
        for index, command in enumerate(commands):
            cell = f"{seconds[index]:.2f} s"
            if peer and index < len(self.coalmines):
                cell += f" ({seconds[index] / seconds[-1]:.2f}×)"
            cell += f", {max(run.peak_mib for run in own[index]):.0f} MiB"
            if self.counts_instructions and not is_long and index < len(self.coalmines):
                cell += f", {instructions(command, logs, self.scratch) / 1e9:.2f} G"
            cells.append(cell)
        print(f"| {label} | {' | '.join(cells)} |{'' if peer else ' |'}", flush=True)

    def real_logs(self, people: Path, full: Path) -> None:
        outputs = inputs.tool_outputs(full)
        few = inputs.one_history(people, outputs, self.scratch / "few", STEP_OF_100_MB)
        self.row("Report on 100 MB", few, [*REPORT, "--no-archive"])
        logs = inputs.one_history(people, outputs, self.scratch / "history", STEP_OF_1_GB)
        self.row("Report on 1 GB", logs, [*REPORT, "--no-archive"])
        copies = inputs.copy_logs(logs, self.scratch / "copies", 10)
        self.row("Report on 10 GB", copies, [*REPORT, "--no-archive"], is_long=True)
        shutil.rmtree(copies)
        joined = inputs.join_logs(logs, self.scratch / "joined")
        self.row("The same in one file", joined, [*REPORT, "--no-archive"], is_long=True)
        self.row("Report from that archive", logs, [*REPORT, "--archive", ARCHIVE])
        check = ["check", "--archive", ARCHIVE]
        self.row("`check` with nothing new", logs, check)

        by_size = sorted(inputs.logs_in(logs), key=lambda path: path.stat().st_size)
        growing = by_size[len(by_size) * 9 // 10]
        lines = growing.read_bytes().splitlines(keepends=True)
        lengths = iter(range(len(lines) - 2 * self.runs - 2, len(lines) + 1, 2))

        def grow() -> None:
            growing.write_bytes(b"".join(lines[: next(lengths)]))

        self.row("`check` after a session grew", logs, check, before_each=grow)
        for folder in (few, logs, joined):
            shutil.rmtree(folder)

    def long_archive(self, real: Path, last_day: str) -> None:
        for copies, label in [(1, "60 days of a copied archive"), (10, "Of one ten times as long")]:
            logs = inputs.copy_logs(real, self.scratch / "years", copies, years=1)
            for index in range(len(self.coalmines)):
                archive = self.command(index, ["archive", "--quiet", "--archive", ARCHIVE], logs)
                run_once(archive, logs, self.scratch)
            self.row(label, logs, ["report", ARCHIVE, "--until", last_day], None)
            shutil.rmtree(logs)

    def codex_usage(self, real: Path) -> None:
        copies = round(GIGABYTE / inputs.size_of(real))
        logs = inputs.copy_rollouts(real, self.scratch / "codex", copies)
        peer = ["codex", "daily", "--json", "--offline"]
        self.row("`usage` on 1 GB of Codex's logs", logs, ["usage", "--json", "--no-archive"], peer)
        shutil.rmtree(logs)

    def made_up(self) -> None:
        records = inputs.write_cycles(self.scratch / "cycles.jsonl", 1_000_000)
        history = ["history", str(records), "--window", "all"]
        self.row("`history` on a million records", self.scratch, history, None)
        tiny = inputs.write_tiny_logs(self.scratch / "tiny", 100_000)
        self.row("Report on 100,000 tiny logs", tiny, [*REPORT, "--no-archive"], is_long=True)
        shutil.rmtree(tiny)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("people", type=Path, help="a folder with each person's projects/ in it")
    parser.add_argument("full", type=Path, help="a folder with projects/, whose outputs are whole")
    parser.add_argument("last_day", help="the last date in those whole logs")
    parser.add_argument("--codex", type=Path, help="a folder of Codex's logs")
    parser.add_argument(
        "--coalmine",
        type=Path,
        nargs="+",
        default=[Path("target/release/coalmine")],
        help="the builds to time, such as this one and the last release",
    )
    parser.add_argument("--runs", type=int, default=9)
    parser.add_argument("--instructions", action="store_true", help="count coalmine's, in billions")
    options = parser.parse_args()
    coalmines = [path.resolve() for path in options.coalmine]

    with tempfile.TemporaryDirectory() as name:
        scratch = Path(name)
        ccusage = install_ccusage(scratch)
        bench = Bench(coalmines, ccusage, scratch, options.runs, options.instructions)
        print(f"| | {' | '.join(path.name for path in coalmines)} | ccusage |")
        print("|---|" + "--:|" * (len(coalmines) + 1))
        bench.real_logs(options.people, options.full)
        bench.long_archive(options.full, options.last_day)
        if options.codex:
            bench.codex_usage(options.codex)
        bench.made_up()


if __name__ == "__main__":
    main()
