"""Breaks a server under load, and audits what is left: `python -m benchmarks.faults`.

The tests run the same faults a few times each.
"""

import argparse
import time
from random import Random

from celery import Celery

from app.db.transactions import db
from app.jobs.queue import SWEEP_TASK
from app.monitor.recompute import assess_stale, store
from app.studies.samples import RECOMPUTE_TASK
from benchmarks.faults_crowd import Crowd
from benchmarks.load_deployments import deployed
from benchmarks.load_report import print_table
from benchmarks.load_servers import wait_until
from benchmarks.load_services import filled, is_root

SMALL_DISK_MEGABYTES = 200


def kill(deployment, crowd, times):
    """SIGKILL each process in turn, at a random moment. One time in ten it is still starting."""
    rng = Random(1)
    for number in range(times):
        victim = deployment.processes[number % len(deployment.processes)]
        crowd.wait_for_lists(10)
        if number % 5 == 0:
            # The coder is slower to get going after a start.
            crowd.wait_for_decision()
        time.sleep(rng.uniform(0, 0.5))
        victim.stop()
        victim.start()
        if number % 10 == 9:
            time.sleep(rng.uniform(0, 1.5))
            victim.stop()
            victim.start()


def lose_broker(deployment, crowd, times):
    """Lists must be acknowledged, and people enrolled, with no error while it is away."""
    for _ in range(times):
        crowd.wait_for_lists(10)
        deployment.broker.stop()
        crowd.wait_for_lists(80)
        deployment.broker.start()


def cut_database(deployment, crowd, times):
    rng = Random(1)
    for _ in range(times):
        crowd.wait_for_lists(rng.randint(5, 15))
        with deployment.database_link.cut():
            _wait_for_failure(crowd)


def fill_disk(deployment, crowd, times):
    for _ in range(times):
        crowd.wait_for_lists(10)
        with filled(deployment.disk):
            _wait_for_failure(crowd)
            time.sleep(0.5)


def _wait_for_failure(crowd):
    before = crowd.failures.total()
    wait_until(lambda: crowd.failures.total() > before)


def repeat_tasks(deployment, crowd, times):
    """Be a slow second worker, whose results arrive late, twice and in any order."""
    rng, study_id, held = Random(1), crowd.study.id, []
    for _ in range(times):
        held.append(wait_until(lambda: assess_stale(study_id)))
        crowd.wait_for_lists(2)
        if deployment.broker:
            _deliver_again(deployment.settings, study_id)
    crowd.stop()
    crowd.wait_until_current()
    for assessments in rng.sample(held * 2, 2 * len(held)):
        with db.write(study_id) as session:
            store(session, assessments)


def _deliver_again(settings, study_id):
    with Celery(broker=settings.broker_url, set_as_current=False) as sender:
        for name, arguments in [(RECOMPUTE_TASK, [study_id]), (SWEEP_TASK, [])] * 2:
            sender.send_task(name, arguments, queue=settings.queue)


def survive(deployment, fault, times, concepts=100):
    """Returns the crowd that lived through the fault, and went on afterwards."""
    with Crowd(deployment, concepts) as crowd:
        fault(deployment, crowd, times)
        crowd.wait_for_lists(10)
    return crowd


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
