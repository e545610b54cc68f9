-- Tool calls, approvals and refusals, in every conversation. Rows are only ever added.
CREATE TABLE audit (
    id           INTEGER PRIMARY KEY,
    conversation INTEGER NOT NULL REFERENCES conversations,
    at           INTEGER NOT NULL,
    outcome      TEXT NOT NULL,
    event        TEXT NOT NULL -- store.AuditEvent
);
CREATE INDEX audit_by_conversation ON audit (conversation);
