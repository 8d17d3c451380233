"""Runs every benchmark, or those named, each in a process of its own."""

import os
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

import click

from benchmarks.common.two_sizes import KEPT_IN

# name: its options for a quick run
BENCHMARKS = {
    "staff.pages": "--concepts 30",
    "staff.workbench": "--concepts 30",
    "library.commands": "--concepts 30 --limit 5",
    "library.python_calls": "--concepts 30",
    "library.analysis": "peers",
    "library.files": "--sizes 8000,16000",
    "suggestions": "accuracy --study Climate",
    "suggestions.automatic_mode": "",
    "suggestions.keys": "--study Climate --rounds 1",
    "stopping": "sittings",
    "server.load": "--rounds 1 --seconds 40",
    "server.scale": "--concepts 200",
    "server.faults": "--kills 2 --only default",
}
# Where the docs' figures need more than the defaults.
IN_FULL = {"library.files": "--all", "server.load": "--cluster"}
NEED_REAL_STUDIES = {
    "library.analysis",
    "suggestions",
    "suggestions.automatic_mode",
    "suggestions.keys",
    "stopping",
}


@click.command()
@click.argument("names", nargs=-1, type=click.Choice(list(BENCHMARKS)))
@click.option("--quick", is_flag=True, help="Only show that each runs, on little data.")
def main(names, quick):
    """Run the named benchmarks, or all. One that fails does not stop the others."""
    with TemporaryDirectory() as studies:
        os.environ.setdefault(KEPT_IN, studies)
        os.environ.setdefault("OPENBLAS_NUM_THREADS", "1")
        outcomes = {name: _run(name, quick) for name in names or BENCHMARKS}
    print("\n# Summary\n")
    for name, (_, outcome) in outcomes.items():
        print(f"{name}: {outcome}")
    if missed := [name for name, (ended, _) in outcomes.items() if not ended]:
        raise click.ClickException(f"These did not run to their end: {', '.join(missed)}.")


def _run(name, quick):
    """Whether it ran to its end, and its line in the summary."""
    if name in NEED_REAL_STUDIES and not os.environ.get("SATURA_SHARED"):
        return False, "not run, because SATURA_SHARED does not name the real studies"
    print(f"\n# {name}\n", flush=True)
    options = BENCHMARKS[name] if quick else IN_FULL.get(name, "")
    command, started = ["-m", f"benchmarks.{name}", *options.split()], time.monotonic()
    failed = subprocess.run([sys.executable, *command]).returncode
    took = f"{time.monotonic() - started:,.0f} s"
    if failed:
        return False, f"FAILED after {took}. Repeat it with: python {' '.join(command)}"
    return True, f"done in {took}"


if __name__ == "__main__":
    main()
