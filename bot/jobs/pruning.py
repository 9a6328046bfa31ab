"""Forgets what is older than the operator's retention."""

from datetime import UTC, datetime, timedelta

from dbos import DBOS

from bot.git import mirror
from bot.running import yards
from bot.service import Service
from bot.store import audit, deliveries, digests, drafts, notices, outbox, running, runs, sessions, tickets, workers

KEEP_FINISHED_JOBS = timedelta(hours=1)  # repeats are recognised by their delivery, so nothing reads these
BATCH = 500


def prune(service: Service) -> None:
    now = datetime.now(UTC)
    oldest = now - timedelta(days=service.settings.retention_days)
    for kept in (runs, running, deliveries, digests, notices, outbox, workers, drafts, audit, tickets):
        with service.database.write() as c:
            kept.prune(c, oldest)
    with service.database.write() as c:
        sessions.prune(c)
    before = (now - KEEP_FINISHED_JOBS).isoformat()
    while finished := DBOS.list_workflows(
        status="SUCCESS", completed_before=before, limit=BATCH, load_input=False, load_output=False
    ):
        DBOS.delete_workflows([each.workflow_id for each in finished])
    mirror.prune(service.settings.data_dir / "mirrors", oldest)
    yards.prune(service.settings.data_dir)
