"""Jobs that 0.1.0 left queued or finished still work after an upgrade."""

import sqlalchemy as sa

from app.db.columns import now
from app.db.transactions import db
from app.jobs.models import Job, JobStatus
from app.jobs.runner import run_queued_jobs
from app.operations.migrations import migrate
from app.review.models import Code
from app.survey.models import Response
from tests.app.factories import rows, wait_until
from tests.app.operations.test_migrations import STORED, open_release

RESPONSES = b"participant,concept,response\nx,dog,queued before the upgrade"
CODEBOOK = b"code,definition\nprimed before the upgrade,A code"
UPLOAD = {"name": "file.csv", "reading": {"split": "none"}}
CHOICES = {"answers": {"coded": False, "group": "blind"}}
# The functions and arguments as 0.1.0 stored them.
QUEUED = [
    ("app.exchange.jobs:export_file", {"name": "estimates"}),
    ("app.analysis.jobs:run_analysis", {"name": "estimate", "settings": {}, "versus": None}),
    ("app.review.duplicates:search", {"study_id": 1}),
    ("app.review.modes:return_in_steps", {"study_id": 1, "newest": 1}),
    ("app.rehearsal.services:rehearse_study", {"kind": "concrete", "concurrency": 5, "seed": 1}),
    ("app.exchange.jobs:import_upload", UPLOAD | CHOICES | {"holder_id": 10, "is_codebook": False}),
    ("app.exchange.jobs:import_upload", UPLOAD | {"holder_id": 11, "is_codebook": True}),
]
PLAN = {"source": "concrete", "concurrency": 5, "fee": 2.5, "seconds_per_decision": 6}


def test_a_released_databases_jobs_run_to_their_end(empty, tmp_path):
    open_release(STORED[0], empty, tmp_path)
    with db.exclusive() as connection:
        job, chunk = (
            sa.Table(n, sa.MetaData(), autoload_with=connection) for n in ("job", "jobchunk")
        )

        def add(id, function, arguments, status, **more):
            usual = {"study_id": 1, "account_id": 1, "title": "Old", "attempts": 0, "progress": 0}
            usual |= {"result": {}, "error": "", "created_at": now(), "alive_at": now()}
            own = {"id": id, "function": function, "arguments": arguments, "status": status}
            connection.execute(job.insert(), usual | own | more)

        for id, content in ((10, RESPONSES), (11, CODEBOOK)):
            add(id, "app.exchange.jobs:preview_upload", {}, "held")
            file = {"id": id, "job_id": id, "name": "upload", "number": 0, "content": content}
            connection.execute(chunk.insert(), file)
        for id, (function, arguments) in enumerate(QUEUED, 20):
            add(id, function, arguments, "queued")
        page = "rehearsal.plan_result"
        add(30, "app.rehearsal.services:plan_study", PLAN, "done", result_endpoint=page)
        if not db.is_sqlite:
            connection.exec_driver_sql("SELECT setval('jobchunk_id_seq', 100)")
    migrate(empty.data)

    run_queued_jobs()
    wait_until(lambda: not rows(Job, status=JobStatus.RUNNING))
    ended = {job.id: (job.status, job.error) for job in rows(Job) if job.id >= 20}
    assert ended == dict.fromkeys([*range(20, 27), 30], (JobStatus.DONE, ""))
    assert "made_for" in rows(Job, id=30)[0].result
    assert rows(Response, text="queued before the upgrade")
    assert rows(Code, label="primed before the upgrade")
