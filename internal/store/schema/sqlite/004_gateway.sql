-- Messages for the gateway to answer. A lane is a session key, and is worked in order of id.
CREATE TABLE inbox (
    id       INTEGER PRIMARY KEY AUTOINCREMENT, -- never reused: conversations remember the last that they took
    lane     TEXT NOT NULL,
    source   TEXT UNIQUE,   -- the service's own id; the row outlives its answer, to catch a repeat
    at       INTEGER NOT NULL,
    state    TEXT NOT NULL, -- 'waiting', 'overheard' (context for the next turn) or 'done'
    attempts INTEGER NOT NULL DEFAULT 0,
    body     TEXT NOT NULL  -- gateway.Work, or '' once done
);
CREATE INDEX inbox_open ON inbox (lane, id) WHERE state != 'done';
CREATE INDEX inbox_waiting ON inbox (lane, id) WHERE state = 'waiting'; -- read each second, and so without what was overheard
CREATE INDEX inbox_by_time ON inbox (at);

-- Messages still to be delivered. A lane is a chat.
CREATE TABLE outbox (
    id       INTEGER PRIMARY KEY AUTOINCREMENT,
    lane     TEXT NOT NULL,
    at       INTEGER NOT NULL,
    attempts INTEGER NOT NULL DEFAULT 0,
    sent     INTEGER NOT NULL DEFAULT 0, -- how many of its pieces
    body     TEXT NOT NULL               -- channel.Outbound
);
CREATE INDEX outbox_by_lane ON outbox (lane, id);

-- Small things that the gateway must remember, such as the chat in which an owner last wrote.
CREATE TABLE memos (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
) WITHOUT ROWID;
