-- The conversation that started a sub-agent's.
ALTER TABLE conversations ADD COLUMN parent INTEGER REFERENCES conversations;
CREATE INDEX conversations_by_parent ON conversations (parent) WHERE parent IS NOT NULL;
