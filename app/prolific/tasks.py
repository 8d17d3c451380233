from app.db.transactions import db
from app.jobs.queue import celery, run_alone, send
from app.prolific.polling import due_connections, poll_due_studies
from app.prolific.records import POLL_TASK


@celery.task(name=POLL_TASK)
def poll_prolific() -> None:
    # A slow reply must not take up every thread of the worker.
    run_alone(poll_due_studies)


def sweep() -> None:
    with db.read() as session:
        if due_connections(session):
            send(POLL_TASK)
