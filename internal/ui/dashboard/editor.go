package dashboard

import (
	"context"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/diff"
)

// A File is one of an agent's bootstrap files, in an editor.
type File struct {
	Agent string `json:"agent"`
	Name  string `json:"name"`
	Text  string `json:"text"`
	// Was is the text that an edit started from.
	Was string `json:"was"`
}

// OpenFile returns the named file as it is on disk.
func OpenFile(ctx context.Context, rt *agent.Runtime, f File) (File, error) {
	s, err := rt.Peek(ctx, agent.Address{Agent: f.Agent})
	if err != nil {
		return File{}, err
	}
	saved, err := s.Workspace().Editor().File(f.Name)
	return File{f.Agent, f.Name, saved.Content, saved.Content}, err
}

// SaveFile refuses to overwrite a text that is newer than the one that the edit started from.
func SaveFile(ctx context.Context, rt *agent.Runtime, f File) (File, error) {
	s, err := rt.Peek(ctx, agent.Address{Agent: f.Agent})
	if err != nil {
		return File{}, err
	}
	if err := s.Workspace().Editor().Save(ctx, f.Name, f.Was, f.Text); err != nil {
		return File{}, err
	}
	f.Was = f.Text // The file is not read again, as a turn may have changed it already, and the next save must notice that.
	return f, nil
}

// A Comparison sets an edit beside the file as it now is.
type Comparison struct {
	Disk string `json:"disk"`
	// Mine and Theirs are the diffs to the edit and to Disk, from the text that the edit started from.
	Mine   string `json:"mine"`
	Theirs string `json:"theirs"`
	// Merged has the changes of both. Conflicts counts the places where it has two versions, between markers.
	Merged    string `json:"merged"`
	Conflicts int    `json:"conflicts"`
}

// CompareFile changes nothing.
func CompareFile(ctx context.Context, rt *agent.Runtime, f File) (Comparison, error) {
	now, err := OpenFile(ctx, rt, f)
	if err != nil {
		return Comparison{}, err
	}
	c := Comparison{Disk: now.Text, Mine: diff.Hunks(f.Was, f.Text), Theirs: diff.Hunks(f.Was, now.Text)}
	c.Merged, c.Conflicts = diff.Merge(f.Was, f.Text, now.Text)
	return c, nil
}
