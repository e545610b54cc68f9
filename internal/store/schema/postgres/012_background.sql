-- ../sqlite/012_background.sql explains these tables.

CREATE TABLE background (
    id           TEXT PRIMARY KEY,
    conversation BIGINT NOT NULL,
    label        TEXT NOT NULL,
    gateway      TEXT NOT NULL,
    at           BIGINT NOT NULL,
    stop         TEXT NOT NULL,
    body         TEXT NOT NULL
);
CREATE INDEX background_by_conversation ON background (conversation);

CREATE TABLE allowances (
    id    TEXT PRIMARY KEY,
    steps BIGINT NOT NULL,
    at    BIGINT NOT NULL
);
