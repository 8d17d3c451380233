from app.jobs.queue import celery, run_alone
from app.rehearsal.forecast.services import FORECAST_TASK, refresh_forecast


@celery.task(name=FORECAST_TASK)
def forecast_study(study_id: int) -> None:
    # Every open dashboard asks, and one answer serves them all.
    run_alone(refresh_forecast, study_id)
