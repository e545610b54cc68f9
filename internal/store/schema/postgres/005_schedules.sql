-- ../sqlite/005_schedules.sql explains these tables and columns.

CREATE TABLE cron_jobs (
    id      TEXT PRIMARY KEY,
    next_at BIGINT NOT NULL,
    armed   BIGINT NOT NULL,
    job     TEXT NOT NULL
);
CREATE INDEX cron_jobs_by_time ON cron_jobs (next_at, armed);

CREATE TABLE cron_runs (
    job TEXT NOT NULL,
    seq BIGINT NOT NULL,
    at  BIGINT NOT NULL,
    run TEXT NOT NULL,
    PRIMARY KEY (job, seq)
);
