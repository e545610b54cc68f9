-- What the reader of a conversation is shown beside its transcript, and its model is not sent.
CREATE TABLE annotations (
    id           INTEGER PRIMARY KEY AUTOINCREMENT,
    conversation INTEGER NOT NULL REFERENCES conversations,
    seq          INTEGER NOT NULL, -- the entry that it follows, or 0
    at           INTEGER NOT NULL,
    kind         TEXT NOT NULL,    -- store.AnnotationKind
    body         TEXT NOT NULL     -- the rest of store.Annotation
);
CREATE INDEX annotations_by_entry ON annotations (conversation, seq);

-- The conversations that the owner has opened on the page.
CREATE TABLE bookmarks (
    conversation INTEGER PRIMARY KEY REFERENCES conversations,
    title        TEXT NOT NULL,    -- the one that the owner gave it, or ''
    seen         INTEGER NOT NULL, -- store.Chat.Extent, when it was last read
    opened       INTEGER NOT NULL, -- when the row was added
    revision     INTEGER NOT NULL  -- counts the changes to the row
);
