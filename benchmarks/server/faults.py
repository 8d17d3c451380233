"""Breaks a server under load, and audits what is left: `python -m benchmarks.server.faults`.

The tests run the same faults a few times each.
"""

import argparse

from benchmarks.common.printing import print_table
from tests.harness.deployments import deployed
from tests.harness.faults import (
    SMALL_DISK_MEGABYTES,
    cut_database,
    fill_disk,
    kill,
    lose_broker,
    repeat_tasks,
    survive,
)
from tests.harness.services import is_root


def _rows(cluster, kills):
    faults = [("SIGKILL", kill, kills), ("Tasks repeated and reordered", repeat_tasks, 30)]
    if cluster:
        faults += [
            ("Redis down, then empty", lose_broker, 5),
            ("Database cut off", cut_database, 20),
        ]
    if is_root():
        faults.append(("Disk full", fill_disk, 3))
    for name, fault, times in faults:
        size = SMALL_DISK_MEGABYTES if fault is fill_disk else None
        with deployed(cluster=cluster, breakable=fault is cut_database, megabytes=size) as found:
            crowd = survive(found, fault, times, concepts=500 + 25 * times)
            problems = crowd.problems()
        done = (len(crowd.acknowledged), crowd.decisions, crowd.failures.total())
        yield "PostgreSQL" if cluster else "one process", name, times, *done, len(problems)
        for problem in problems[:5]:
            print(problem)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=100)
    parser.add_argument("--only", choices=["default", "cluster"])
    options = parser.parse_args()
    set_ups = [options.only == "cluster"] if options.only else [False, True]
    rows = [row for cluster in set_ups for row in _rows(cluster, options.kills)]
    counts = ["lists acknowledged", "decisions", "requests retried", "faults in the audit"]
    print_table(["set-up", "fault", "times", *counts], rows)
    raise SystemExit(any(row[-1] for row in rows))


if __name__ == "__main__":
    main()
