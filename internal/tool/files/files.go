// Package files has the tools that read and change files: read, write, edit and apply_patch.
package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/chela-agent/chela/internal/base/document"
	"github.com/chela-agent/chela/internal/base/redact"
	"github.com/chela-agent/chela/internal/base/seen"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/tool"
)

// Files is what the file tools share.
type Files struct {
	fileaccess.Editor
	// Seen is the text of files that the model has in front of it. The tools add what they show and write.
	Seen *seen.Set
	// Mask is what will be applied to the tools' results.
	Mask func(string) string

	run *tool.Run
	// unwatched says that nobody is there to be asked for a folder.
	unwatched bool
}

// Of returns what a run's file tools share.
func Of(run *tool.Run) Files {
	editor := fileaccess.Editor{Rules: run.Env.Access, Journal: run.State.Journal}
	return Files{Editor: editor, Seen: &run.State.Seen, Mask: run.Mask, run: run}
}

// Tools is the [tool.Source].
func Tools(run *tool.Run) []tool.Tool {
	files := Of(run)
	return []tool.Tool{readTool(files), writeTool(files), editTool(files), applyPatchTool(files)}
}

// NoteTools is the [tool.Source] for the memory flush before a compaction. Nobody watches that, so its tools can only read and
// add.
func NoteTools(run *tool.Run) []tool.Tool {
	run.Env.Exposure.Observe(run.Transcript())
	files := Of(run)
	files.unwatched = true
	return []tool.Tool{readTool(files), addOnlyWriteTool(files)}
}

// reach asks for any folder outside the workspace that a call needs, to read its paths or, with write, to change them.
func (f Files) reach(ctx context.Context, write bool, paths ...string) error {
	if f.unwatched {
		return nil
	}
	return f.run.Env.RequireAccess(ctx, write, paths...)
}

// Show returns a page of a file of the given size, and notes that the model has seen it.
// For a file that the system prompt holds, it returns a line that says so.
func (f Files) Show(file io.Reader, size int64, path string, lines tool.Range, maxTokens int) (tool.Result, error) {
	line, file := injectedFiles{f.run}.pointTo(f.Target(path), file, lines)
	if line != "" {
		return tool.Result{Text: line}, nil
	}
	check := new(utf8Check)
	p, err := tool.ReadPage(textfile.NewReader(io.TeeReader(file, check)), size, lines, maxTokens)
	if errors.Is(err, textfile.ErrNotText) {
		return tool.Result{}, fmt.Errorf("%s: %w", path, err)
	} else if err != nil {
		return tool.Result{}, err
	}
	if check.failed() && strings.Contains(p.Text, "\uFFFD") {
		return showDamaged(path, p)
	}
	if p.Text != "" && f.Mask(p.Text) == p.Text {
		f.Seen.Record(seen.NewSpan(seen.Shown, f.Target(path), p.Start, p.Text))
	}
	return tool.Result{Text: p.String()}, nil
}

// recordWritten notes that the model knows all of a file's new content, for as long as the spans in needs stay in its context.
func (f Files) recordWritten(path string, data []byte, needs []string) {
	if text, err := textfile.Decode(data); err == nil {
		span := seen.NewSpan(seen.Written, f.Target(path), 0, text.Content)
		span.Needs = needs
		f.Seen.Record(span)
	}
}

// recordEdited notes that the model knows the outcome of an edit, if it knew all that the edit started from.
func (f Files) recordEdited(oldPath string, old []byte, path string, data []byte) {
	text, err := textfile.Decode(old)
	if err != nil {
		return
	}
	if size, needs := f.Seen.Prefix(f.Target(oldPath), text.Content); size == len(text.Content) {
		f.recordWritten(path, data, needs)
	}
}

const insteadOfReplacing = "use edit to change a part, or write with append: true to add to it"

// checkReplace refuses to lose text that the model has not seen.
func (f Files) checkReplace(path string, old []byte) error {
	text, err := textfile.Decode(old)
	switch {
	case document.Is(old[:min(len(old), document.HeadBytes)], path):
		return errors.New("not replaced, as it is a document or an archive, of which read shows only some; write to another path")
	case err != nil:
		return errors.New("it exists but cannot be read as text, so it is not replaced; tell the owner")
	case text.BadLine > 0:
		return fmt.Errorf("not replaced, as line %d is not UTF-8 and you cannot see it as it is; %s", text.BadLine, insteadOfReplacing)
	case strings.TrimSpace(text.Content) == "":
		return nil
	}
	known, _ := f.Seen.Prefix(f.Target(path), text.Content)
	unseen := text.Content[known:]
	switch {
	case unseen == "":
		return nil
	case f.Mask(unseen) != unseen:
		return errors.New("not replaced, as it holds a secret that you cannot see; " + insteadOfReplacing)
	}
	line := strings.Count(text.Content[:known], "\n") + 1
	return fmt.Errorf("not replaced, as you have not seen all of it as it is now; %s. "+
		"To replace it all, first read it from offset %d to its end", insteadOfReplacing, line)
}

// checkUnmasked keeps the mask, which is all that the model saw of a secret, from taking the secret's place.
func checkUnmasked(text string) error {
	if strings.Contains(text, redact.Mask) {
		return errors.New(redact.Mask + " stands for a secret that you cannot see or copy; use edit on the text round it")
	}
	return nil
}

// unchanged is the result of a call that had nothing to do.
func unchanged(path, reason string) string { return "Nothing changed in " + path + ": " + reason }
