"""Checks against other programs: SQL engines, a browser and Jupyter. `.ci/run` runs them."""

import json
import os
import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


def pytest_itemcollected(item):
    if "real_logs" in item.fixturenames:
        item.add_marker("reference")


@pytest.fixture(scope="session")
def coalmine(tmp_path_factory):
    """Runs the binary with an empty home, and returns its JSON if it printed any."""
    home = tmp_path_factory.mktemp("home")
    names = ["HOME", "XDG_CONFIG_HOME", "XDG_DATA_HOME", "CLAUDE_CONFIG_DIR", "CODEX_HOME"]
    binary = os.environ.get("COALMINE", ROOT / "target/debug/coalmine")

    def run(*arguments):
        variables = {name: str(home) for name in names} | {"TZ": "UTC"}
        output = subprocess.check_output([binary, *arguments], env=variables, cwd=home)
        return json.loads(output) if "--json" in arguments else None

    return run


@pytest.fixture(scope="session")
def demo(coalmine, tmp_path_factory):
    folder = tmp_path_factory.mktemp("demo")
    coalmine("demo", "--out", folder)
    return folder


@pytest.fixture(scope="session")
def real_logs():
    return Path(os.environ["SESSION_LOGS"])


@pytest.fixture(scope="session")
def cycles(tmp_path_factory):
    """Forty days of two probes, with an outage and a slower release."""
    path = tmp_path_factory.mktemp("cycles") / "cycles.jsonl"
    records = [
        {
            "timestamp": f"2026-0{3 + day // 20}-{1 + day % 20:02}T{hour:02}:00:00Z",
            "probe": probe,
            "ok": (day, hour) != (7, 8),
            "response_ms": 100 + (day * 7 + hour) % 13 + 80 * (day >= 25),
            "release": f"v{day // 25}",
        }
        for probe in ["home", "api"]
        for day in range(40)
        for hour in range(0, 24, 4)
    ]
    path.write_text("".join(json.dumps(record) + "\n" for record in records * 2))
    return path
