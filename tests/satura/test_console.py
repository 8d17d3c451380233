import io
import subprocess
import sys
from pathlib import Path

import pytest

from satura.commands.console import print_table, say
from satura.output import progress_bar as bars
from satura.output.tables import Table
from tests.harness.servers import SATURA, wait_until


class Terminal(io.StringIO):
    def isatty(self):
        return True


def test_a_terminal_gets_aligned_columns_and_no_control_characters(monkeypatch):
    monkeypatch.setattr(sys, "stdout", screen := Terminal())
    print_table(Table(["concept", "T"], [["猫", 0.5], ["a\x1b\nb", None]]))
    assert screen.getvalue().splitlines()[1:] == ["猫       0.500", "a  b"]


def test_the_innermost_bar_shows_and_makes_way_for_messages(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    monkeypatch.setattr(sys, "stderr", screen := Terminal())
    with bars.progress_bar("Working"):
        with bars.progress_bar("Reading [/a].csv") as report:
            report(0.4)
            wait_until(lambda: "40%" in screen.getvalue())
        wait_until(lambda: "Working" in screen.getvalue().partition("40%")[2])
        say("A note.")
    assert "Reading [/a].csv" in screen.getvalue()
    assert "\x1b[2KA note.\n" in screen.getvalue()


def test_a_log_gets_plain_lines(monkeypatch):
    monkeypatch.setattr(bars, "FIRST_LINE_SECONDS", 0)
    monkeypatch.setattr(sys, "stderr", log := io.StringIO())
    with bars.progress_bar("Importing") as report:
        report(0.4)
        wait_until(log.getvalue)
    assert set(log.getvalue().splitlines()) == {"Importing: 40%"}


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_full_disk_is_named_without_a_traceback(tmp_path):
    (file := tmp_path / "study.csv").write_text("participant,concept,code\n1,dog,barks\n")
    with Path("/dev/full").open("wb") as full:
        done = subprocess.run(
            [*SATURA, "estimate", file], stdout=full, stderr=subprocess.PIPE, text=True
        )
    assert done.returncode == 1
    assert done.stderr.endswith("Error: Cannot write the table: No space left on device.\n")
