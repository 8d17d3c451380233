from app.jobs.queue import celery, send
from app.jobs.runner import run_queued_jobs, tidy_jobs
from app.jobs.services import RUN_JOBS_TASK


@celery.task(name=RUN_JOBS_TASK)
def run_jobs() -> None:
    run_queued_jobs()


def sweep() -> None:
    if tidy_jobs():
        send(RUN_JOBS_TASK)
