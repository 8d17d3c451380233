"""A job stores its kind in place of its function's import path. Stored jobs are carried over."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"

KINDS = {
    "app.studies.deletion:delete_study": "delete-study",
    "app.review.duplicates:search": "find-duplicate-codes",
    "app.review.modes:return_in_steps": "take-back-automatic-codes",
    "app.analysis.jobs:run_analysis": "analysis",
    "app.analysis.jobs:run_report": "report",
    "app.exchange.jobs:export_file": "export",
    "app.exchange.jobs:preview_upload": "preview-upload",
    "app.exchange.jobs:import_upload": "import-upload",
    "app.exchange.jobs:restore_upload": "restore-upload",
    "app.exchange.jobs:prime_from_study": "prime-from-study",
    "app.exchange.jobs:remove_import": "remove-import",
    "app.rehearsal.services:plan_study": "plan",
    "app.rehearsal.services:rehearse_study": "rehearsal",
}


def upgrade() -> None:
    columns = map(sa.column, ("id", "function", "status", "attempts", "result_endpoint"))
    job = sa.table("job", *columns, sa.column("arguments", sa.JSON))
    for job_id, arguments in op.get_bind().execute(sa.select(job.c.id, job.c.arguments)).all():
        if "is_codebook" in arguments:
            arguments["holds"] = "codebook" if arguments.pop("is_codebook") else "responses"
            op.get_bind().execute(job.update().filter_by(id=job_id).values(arguments=arguments))
    # The pages that show results have changed, so the last day's are worked out again.
    has_page = (job.c.status == "done") & job.c.result_endpoint.is_not(None)
    op.execute(job.update().where(has_page).values(status="queued", attempts=0))
    # A job with no function of Satura's can only be holding a file, as an upload's does.
    kind = sa.case(KINDS, value=job.c.function, else_="preview-upload")
    op.execute(job.update().values(function=kind))
    with op.batch_alter_table("job", table_kwargs={"sqlite_autoincrement": True}) as batch:
        batch.alter_column("function", new_column_name="kind", type_=sa.String(32))
