"""Serves each site on loopback, makes each of its deploys, and counts the canary's right verdicts.

Exits 1 if under nine in ten broken deploys fail, or more than one harmless deploy does.
"""

import argparse
import importlib
import json
import os
import subprocess
import sys
import tempfile
import threading
from collections.abc import Iterator
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

from model import BOTH, Deploy, Mode, Request, Site

SITES = ["shop", "handbook", "dashboard", "landing", "service"]


class Host:
    """Two origins that answer with whichever site is deployed."""

    def __init__(self, site: Site) -> None:
        self.site = site
        self.other_origin = self.serve(is_other=True)
        self.origin = self.serve(is_other=False)

    def serve(self, is_other: bool) -> str:
        host = self

        class Handler(BaseHTTPRequestHandler):
            def do_GET(self) -> None:
                answer = host.site(Request(self.path, host.other_origin, is_other))
                body = answer.body.encode() if isinstance(answer.body, str) else answer.body
                self.send_response_only(answer.status)
                usual = {"Content-Type": answer.content_type, "Content-Length": str(len(body))}
                for name, value in (usual | answer.headers).items():
                    self.send_header(name, value)
                self.end_headers()
                self.wfile.write(body)

        server = ThreadingHTTPServer(("127.0.0.1", 0), Handler)
        threading.Thread(target=server.serve_forever, daemon=True).start()
        return f"http://127.0.0.1:{server.server_port}"


def verdicts(coalmine: str, name: str, mode: Mode, only: str) -> Iterator[tuple[Deploy, int, str]]:
    """Each deploy that the mode can see, with the canary's exit code and its reason."""
    module = importlib.import_module(name)
    host = Host(module.BEFORE)
    with tempfile.TemporaryDirectory() as home:
        command = [coalmine, "canary", host.origin, "--mode", mode, "--dir", home, "--json"]
        environment = {"PATH": os.environ["PATH"], "HOME": home}
        subprocess.run([*command, "--baseline"], env=environment, capture_output=True, check=True)
        # Only content is tried here, so a busy machine must not look like a slow site.
        (saved,) = Path(home).glob("*baseline.json")
        saved.write_text(json.dumps(json.loads(saved.read_text()) | {"samples_ms": [60_000] * 21}))
        for deploy in module.DEPLOYS:
            if mode in deploy.modes and only in deploy.name:
                host.site = deploy.site
                watch = [*command, "--interval", "1ms", "--duration", "2ms"]
                run = subprocess.run(watch, env=environment, capture_output=True, text=True)
                alerts = json.loads(run.stdout)["alerts"]
                yield deploy, run.returncode, "; ".join(alert["message"] for alert in alerts)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("coalmine", help="the binary")
    parser.add_argument("--mode", choices=BOTH, nargs="+", default=BOTH)
    parser.add_argument("--sites", nargs="+", default=SITES)
    parser.add_argument("--only", default="", help="a part of the names of the deploys to try")
    arguments = parser.parse_args()
    is_sound = True
    for mode in arguments.mode:
        broken: list[bool] = []
        harmless: list[bool] = []
        for name in arguments.sites:
            for deploy, code, reason in verdicts(arguments.coalmine, name, mode, arguments.only):
                is_right = (code != 0) == deploy.is_broken
                (broken if deploy.is_broken else harmless).append(is_right)
                verdict = "right" if is_right else "WRONG"
                print(f"{verdict}  {mode}  exit {code}  {name}: {deploy.name}  {reason}")
        print(
            f"{mode}: {sum(broken)} of {len(broken)} broken deploys fail, "
            f"and {sum(harmless)} of {len(harmless)} harmless ones pass"
        )
        is_sound &= sum(broken) * 10 >= len(broken) * 9 and harmless.count(False) <= 1
    return 0 if is_sound else 1


if __name__ == "__main__":
    sys.exit(main())
