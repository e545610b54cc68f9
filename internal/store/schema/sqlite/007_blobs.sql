-- Why each blob in the state folder is kept. A row holds while its entry exists, or until its time. The inbox
-- and outbox name blobs in their bodies. A blob with no row here is never removed, as it may be another database's.
CREATE TABLE blob_refs (
    blob_id      TEXT NOT NULL,
    conversation INTEGER NOT NULL, -- or 0
    seq          INTEGER NOT NULL, -- the entry that shows the picture, or 0
    held_until   INTEGER NOT NULL  -- for a file that a turn has attached, or 0
);
CREATE INDEX blob_refs_by_blob ON blob_refs (blob_id);
CREATE INDEX blob_refs_by_conversation ON blob_refs (conversation);

-- The history that a stateless API client will send to continue each of its conversations.
CREATE TABLE continuations (
    conversation INTEGER PRIMARY KEY REFERENCES conversations,
    seq          INTEGER NOT NULL, -- the conversation's last entry at the time
    history      TEXT NOT NULL,    -- this and the next are store.Fingerprint
    instructions TEXT NOT NULL
);
CREATE INDEX continuations_by_history ON continuations (history);
