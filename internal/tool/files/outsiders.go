package files

import (
	"bytes"
	"context"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/base/diff"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/tool"
)

// A review puts one call's changes of followed files to the owner, if the model has read outsiders' text.
type review struct {
	files Files
	guard outsider.Guard

	paths, diffs []string // of the changes that need a yes
	remembered   string   // what MEMORY.md gains, which needs none
	memoryPath   string
}

func (f Files) review(toolName string) *review {
	return &review{files: f, guard: f.run.Outsiders(toolName)}
}

// add notes what revise would make of a file. It is given nil for one that does not exist, and returns nil to delete it.
func (r *review) add(ctx context.Context, path string, revise func(old []byte) ([]byte, error)) error {
	if !r.guard.Active() {
		return nil
	}
	standing := r.files.run.Env.StandingOf(ctx, r.files.Target(path))
	if standing == execenv.Ordinary {
		return nil
	}
	old, _, err := r.files.Current(path)
	if err != nil {
		return err
	}
	data, err := revise(old)
	if err != nil {
		return fmt.Errorf("%s: %w", path, err)
	}
	added, onlyAdds := outsider.Addition(string(old), string(data))
	switch {
	case bytes.Equal(old, data) && (old == nil) == (data == nil):
	case standing == execenv.LongTermMemory && data != nil && onlyAdds && !r.files.Shared:
		r.remembered, r.memoryPath = added, path
	default:
		shown := r.files.Rules.Show(r.files.Target(path))
		if data == nil {
			shown += " (to be deleted)"
		}
		r.paths = append(r.paths, shown)
		r.diffs = append(r.diffs, shown+"\n"+diff.Lines(string(old), string(data)))
	}
	return nil
}

// confirm asks, in one question, for all the changes that need a yes.
func (r *review) confirm(ctx context.Context) error {
	if len(r.paths) == 0 {
		return nil
	}
	return r.guard.Confirm(ctx, outsider.Act{
		What: "change " + strings.Join(r.paths, ", "), Detail: strings.Join(r.diffs, "\n"),
		Instead: "Nothing was changed. Adding to a daily note or to MEMORY.md needs no permission, nor does showing the user the change.",
	})
}

// check is add and confirm for a call that changes one file.
func (r *review) check(ctx context.Context, path string, revise func(old []byte) ([]byte, error)) error {
	if err := r.add(ctx, path, revise); err != nil {
		return err
	}
	return r.confirm(ctx)
}

// result returns the call's result once its changes are made, and has the owner told of any addition to MEMORY.md.
func (r *review) result(ctx context.Context, text string) tool.Result {
	if strings.TrimSpace(r.remembered) != "" {
		r.files.run.Tell(ctx, outsider.RememberedLine(r.memoryPath, r.guard.Source, r.remembered))
	}
	return tool.Result{Text: text}
}
