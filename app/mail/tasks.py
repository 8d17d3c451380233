from app.db.transactions import db
from app.jobs.queue import celery, run_alone, send
from app.mail.outbox import MAIL_TASK, deliver, next_due


@celery.task(name=MAIL_TASK)
def send_due_mail() -> None:
    # A slow mail server must not take up every thread of the worker.
    run_alone(deliver)


def sweep() -> None:
    with db.read() as session:
        if next_due(session):
            send(MAIL_TASK)
