-- What the owner is to hear, wherever they can be reached.
CREATE TABLE notices (
    seq     INTEGER PRIMARY KEY AUTOINCREMENT,
    id      TEXT NOT NULL UNIQUE,
    at      INTEGER NOT NULL,
    state   TEXT NOT NULL,    -- 'waiting', 'posted' (it is in the outbox) or 'seen'
    topic   TEXT UNIQUE,      -- of a fault that still lasts, so that it is told once
    problem INTEGER NOT NULL, -- 0 for a reminder, and for a fault that is over
    key     TEXT NOT NULL,    -- the conversation whose text it may hold, or ''
    text    TEXT NOT NULL,
    quote   TEXT NOT NULL,
    damaged TEXT NOT NULL     -- a row that could not be read, kept as it was
);
CREATE INDEX notices_unseen ON notices (seq) WHERE state != 'seen';

-- How many overheard messages before this one were dropped for want of room.
ALTER TABLE inbox ADD COLUMN omitted INTEGER NOT NULL DEFAULT 0;

-- The entries of each job's run that sent nothing. They are deleted once its row in cron_runs is.
CREATE TABLE silent_runs (
    job          TEXT NOT NULL,
    seq          INTEGER NOT NULL, -- as in cron_runs
    conversation INTEGER NOT NULL REFERENCES conversations,
    first_entry  INTEGER NOT NULL,
    last_entry   INTEGER NOT NULL,
    isolated     INTEGER NOT NULL, -- no later turn sees them
    PRIMARY KEY (job, seq)
);
CREATE INDEX silent_runs_by_conversation ON silent_runs (conversation);
