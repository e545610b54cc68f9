-- ../sqlite/003_subagents.sql explains these tables and columns.

ALTER TABLE conversations ADD COLUMN parent BIGINT REFERENCES conversations;
CREATE INDEX conversations_by_parent ON conversations (parent) WHERE parent IS NOT NULL;
