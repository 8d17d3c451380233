from app.exchange.imports.lifecycle import abandoned_ids, discard_abandoned
from app.jobs.queue import celery, send

DISCARD_TASK = "discard_abandoned_imports"


@celery.task(name=DISCARD_TASK)
def discard_abandoned_imports() -> None:
    discard_abandoned()


def sweep() -> None:
    if abandoned_ids():
        send(DISCARD_TASK)
