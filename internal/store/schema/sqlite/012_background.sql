-- The sub-agents and commands that have outlived their turn. A row is deleted in the transaction that reports its end.
CREATE TABLE background (
    id           TEXT PRIMARY KEY, -- a sub-agent's key, or a command's job id
    conversation INTEGER NOT NULL, -- the one that started it
    label        TEXT NOT NULL,
    gateway      TEXT NOT NULL,    -- the one that runs a command, or '' for a sub-agent
    at           INTEGER NOT NULL,
    stop         TEXT NOT NULL,    -- store.StopRequest
    body         TEXT NOT NULL     -- mailbox.Return
);
CREATE INDEX background_by_conversation ON background (conversation);

-- The steps that have been taken for a message whose work goes on in the background.
CREATE TABLE allowances (
    id    TEXT PRIMARY KEY,
    steps INTEGER NOT NULL,
    at    INTEGER NOT NULL -- of the latest
);
