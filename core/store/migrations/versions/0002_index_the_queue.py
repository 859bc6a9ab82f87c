"""Let the queue and the disk totals be read from indexes."""

import sqlalchemy as sa
from alembic import op

revision = "0002"
down_revision = "0001"


def upgrade() -> None:
    op.add_column("jobs", sa.Column("waiting", sa.Boolean(), nullable=False, server_default="0"))
    op.execute(
        "UPDATE jobs SET waiting = TRUE WHERE id IN (SELECT job_id FROM job_inputs "
        "JOIN jobs AS needed ON needed.id = input_id WHERE needed.status != 'FINISHED')"
    )
    op.drop_index("ix_jobs_status", "jobs")
    op.create_index("ix_jobs_queue", "jobs", ["status", "lane", "waiting", "owner_id", "created"])
    op.create_index("ix_jobs_turns", "jobs", ["owner_id", "lane", "started"])
    op.create_index("ix_jobs_sizes", "jobs", ["owner_id", "stored_bytes", "id", "derived"])
