CREATE TABLE cron_jobs (
    id      TEXT PRIMARY KEY,
    next_at BIGINT NOT NULL, -- 0 if it is not to run
    armed   BIGINT NOT NULL, -- when next_at was set, which shows a clock that went back
    job     TEXT NOT NULL    -- cron.Job
);
CREATE INDEX cron_jobs_by_time ON cron_jobs (next_at, armed);

-- Each job's latest runs. They outlast a job that ran once.
CREATE TABLE cron_runs (
    job TEXT NOT NULL,
    seq BIGINT NOT NULL, -- the run's id in the inbox
    at  BIGINT NOT NULL,
    run TEXT NOT NULL,   -- cron.Run
    PRIMARY KEY (job, seq)
);
