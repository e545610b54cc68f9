package store

import "context"

// A UsedWorkspace is the [Record] that the folder at this path was an agent's workspace.
type UsedWorkspace string

func (path UsedWorkspace) memo() string { return "workspace " + string(path) }

func (path UsedWorkspace) insert(tx *txn, _ int64) error { return path.Remember()(tx) }

// Remember makes the record outside a turn. It locks no row that exists, as every turn makes it.
func (path UsedWorkspace) Remember() Change {
	return statement(`INSERT INTO memos VALUES ($1, 'true') ON CONFLICT DO NOTHING`, path.memo())
}

// WorkspaceWasUsed reports whether a path has a [UsedWorkspace].
func (ms Memos) WorkspaceWasUsed(ctx context.Context, path string) (bool, error) {
	return ms.Recall(ctx, UsedWorkspace(path).memo(), new(bool))
}

// forgetWorkspaces is for a database that is to be filled from another: having been tried out does not make it less empty.
func forgetWorkspaces(tx *txn) error {
	return statement(`DELETE FROM memos WHERE name LIKE $1`, UsedWorkspace("%").memo())(tx)
}
