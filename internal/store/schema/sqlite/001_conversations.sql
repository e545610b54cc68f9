-- Times are Unix milliseconds. JSON columns hold the types named beside them.

CREATE TABLE conversations (
    id         INTEGER PRIMARY KEY,
    key        TEXT NOT NULL,
    session_id TEXT NOT NULL,
    shared     INTEGER NOT NULL, -- a chat whose audience changes starts a new conversation
    named      INTEGER NOT NULL, -- its session id was chosen, so it is not the one that its key alone means
    settings   TEXT NOT NULL,    -- store.Settings
    state      TEXT NOT NULL     -- window.State
);
CREATE INDEX conversations_by_key ON conversations (key);
CREATE INDEX conversations_by_session ON conversations (session_id);

-- Apart from conversations, so that a step of a turn need not rewrite it.
CREATE TABLE heads (
    conversation INTEGER PRIMARY KEY REFERENCES conversations,
    head         TEXT NOT NULL -- window.Head
);

-- The transcript. Rows are only ever added. The large columns come last, so
-- that a turn which does not need them does not read their pages.
CREATE TABLE entries (
    conversation INTEGER NOT NULL REFERENCES conversations,
    seq          INTEGER NOT NULL,
    at           INTEGER NOT NULL,
    role         TEXT NOT NULL,
    stub         TEXT NOT NULL,
    detail       TEXT NOT NULL, -- the rest of window.Entry, or ''
    text         TEXT NOT NULL,
    attached     TEXT NOT NULL, -- its images or replayed thinking, or ''
    PRIMARY KEY (conversation, seq)
);

-- One row for each answered request to a model.
CREATE TABLE calls (
    id           INTEGER PRIMARY KEY,
    conversation INTEGER NOT NULL REFERENCES conversations,
    at           INTEGER NOT NULL,
    call         TEXT NOT NULL -- store.Call
);
CREATE INDEX calls_by_conversation ON calls (conversation, id);
CREATE INDEX calls_by_time ON calls (at);
