import logging

from app.db.columns import now
from app.features import feature_modules
from app.jobs.queue import SWEEP_TASK, celery, run_alone, send
from app.operations.erasure import finish_erasures, unfinished_erasures
from app.operations.services import LAST_SWEEP, set_server_value
from app.retractions.ledger import FINISH_ERASURES_TASK

logger = logging.getLogger(__name__)


@celery.task(name=SWEEP_TASK)
def sweep_all() -> None:
    """Run the `sweep` function of every feature's tasks, and show that a worker is alive."""
    set_server_value(LAST_SWEEP, now().isoformat())
    for module in feature_modules("tasks"):
        if hasattr(module, "sweep"):
            try:
                module.sweep()
            except Exception:
                logger.exception("The sweep of %s failed.", module.__name__)


@celery.task(name=FINISH_ERASURES_TASK)
def remove_last_copies() -> None:
    run_alone(finish_erasures, wait_seconds=1)


def sweep() -> None:
    if unfinished_erasures():
        send(FINISH_ERASURES_TASK)
