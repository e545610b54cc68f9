-- ../sqlite/007_blobs.sql explains these tables and columns.

CREATE TABLE blob_refs (
    blob_id      TEXT NOT NULL,
    conversation BIGINT NOT NULL,
    seq          BIGINT NOT NULL,
    held_until   BIGINT NOT NULL
);
CREATE INDEX blob_refs_by_blob ON blob_refs (blob_id);
CREATE INDEX blob_refs_by_conversation ON blob_refs (conversation);

CREATE TABLE continuations (
    conversation BIGINT PRIMARY KEY REFERENCES conversations,
    seq          BIGINT NOT NULL,
    history      TEXT NOT NULL,
    instructions TEXT NOT NULL
);
CREATE INDEX continuations_by_history ON continuations (history);
