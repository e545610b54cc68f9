package dashboard

import (
	"context"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/diff"
)

// A fileEdit is one of an agent's bootstrap files, in an editor.
type fileEdit struct {
	Agent string `json:"agent"`
	Name  string `json:"name"`
	Text  string `json:"text"`
	// Was is the text that an edit started from.
	Was string `json:"was"`
}

// saveFile refuses to overwrite a text that is newer than the one that the edit started from.
func saveFile(ctx context.Context, rt *agent.Runtime, f fileEdit) (struct{}, error) {
	s, err := rt.Peek(ctx, agent.Address{Agent: f.Agent})
	if err != nil {
		return struct{}{}, err
	}
	return struct{}{}, s.Workspace().Editor().Save(ctx, f.Name, f.Was, f.Text)
}

// A comparison sets an edit beside the file as it now is.
type comparison struct {
	Disk string `json:"disk"`
	// Mine and Theirs are the diffs to the edit and to Disk, from the text that the edit started from.
	Mine   string `json:"mine"`
	Theirs string `json:"theirs"`
	// Merged has the changes of both. Conflicts counts the places where it has two versions, between markers.
	Merged    string `json:"merged"`
	Conflicts int    `json:"conflicts"`
}

// compareFile compares an edit with the file on disk, and merges the two. It writes nothing.
func compareFile(ctx context.Context, rt *agent.Runtime, f fileEdit) (comparison, error) {
	s, err := rt.Peek(ctx, agent.Address{Agent: f.Agent})
	if err != nil {
		return comparison{}, err
	}
	saved, err := s.Workspace().Editor().File(f.Name)
	if err != nil {
		return comparison{}, err
	}
	c := comparison{Disk: saved.Content, Mine: diff.Hunks(f.Was, f.Text), Theirs: diff.Hunks(f.Was, saved.Content)}
	c.Merged, c.Conflicts = diff.Merge(f.Was, f.Text, saved.Content)
	return c, nil
}
