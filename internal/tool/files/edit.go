package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/files/textedit"
)

type editInput struct {
	Path    string `json:"path" alias:"file_path"`
	OldText string `json:"oldText" alias:"old_string" unless:"edits"`
	NewText string `json:"newText" alias:"new_string" unless:"edits"`

	Edits      []replacement `json:"edits,omitempty"`
	ReplaceAll bool          `json:"replaceAll,omitempty"`
}

type replacement struct {
	OldText    string `json:"oldText" alias:"old_string"`
	NewText    string `json:"newText" alias:"new_string"`
	ReplaceAll bool   `json:"replaceAll,omitempty"`
}

// editTool returns the edit tool.
func editTool(files Files) tool.Tool {
	return tool.Define(tool.Tool{
		Name:        "edit",
		Summary:     "replace text in a file",
		Description: "oldText must occur exactly once.",
		Everyday:    true,
		Unlisted:    []string{"edits", "replaceAll"},
	}, func(ctx context.Context, in editInput, _ int) (tool.Result, error) {
		edits, err := in.edits()
		if err != nil {
			return tool.Result{}, err
		}
		if err := files.reach(ctx, true, in.Path); err != nil {
			return tool.Result{}, err
		}
		var before, after []byte
		e := editor{edits: edits, show: files.excerpt}
		revise := func(old []byte) (_ []byte, err error) {
			if old == nil {
				return nil, fs.ErrNotExist
			}
			before = old
			after, err = textfile.Revise(old, e.apply)
			return after, err
		}
		review := files.review("edit")
		if err := review.check(ctx, in.Path, revise); err != nil {
			return tool.Result{}, err
		}
		err = files.Update(in.Path, revise)
		switch {
		case err != nil:
			return tool.Result{}, err
		case bytes.Equal(before, after) && e.inexact:
			return tool.Result{Text: unchanged(in.Path, "it has newText already, but for white space or typography")}, nil
		case bytes.Equal(before, after):
			return tool.Result{Text: unchanged(in.Path, "newText is the same as oldText")}, nil
		}
		files.recordEdited(in.Path, before, in.Path, after)
		return review.result(ctx, "Edited "+in.Path+e.note()), nil
	})
}

// edits returns the replacements that a call asks for, in either form.
func (in editInput) edits() ([]textedit.Edit, error) {
	given, single := in.Edits, replacement{OldText: in.OldText, NewText: in.NewText}
	switch {
	case len(given) == 0:
		given = []replacement{single}
	case single != replacement{} && !slices.Contains(given, single):
		return nil, errors.New("give either oldText and newText, or edits with all of the changes")
	}
	edits := make([]textedit.Edit, len(given))
	for i, r := range given {
		edits[i] = textedit.Edit{Old: r.OldText, New: r.NewText, All: r.ReplaceAll || in.ReplaceAll}
	}
	return edits, nil
}

// An editor makes one call's edits, and words what came of them.
type editor struct {
	edits []textedit.Edit
	// show returns lines of the file as the model may see them, or "".
	show    func(lines string) string
	inexact bool
}

func (e *editor) apply(text string, withFileNewlines func(string) string) (string, error) {
	var changes []textedit.Change
	for i, edit := range e.edits {
		found, err := e.locate(text, edit, withFileNewlines)
		if err != nil && len(e.edits) > 1 {
			return "", fmt.Errorf("nothing was changed, because of edits[%d] (each must match the file as it is now): %w", i, err)
		} else if err != nil {
			return "", err
		}
		changes = append(changes, found...)
	}
	e.inexact = slices.ContainsFunc(changes, func(c textedit.Change) bool { return c.Inexact })
	return textedit.Apply(text, changes)
}

func (e *editor) locate(text string, edit textedit.Edit, withFileNewlines func(string) string) ([]textedit.Change, error) {
	if err := checkUnmasked(edit.Old + "\n" + edit.New); err != nil {
		return nil, err
	}
	switch {
	case edit.Old == "":
		return nil, errors.New("oldText is empty; to add text, use write with append")
	case !utf8.ValidString(text) && !isASCII(edit.New) && inOtherEncoding(text):
		return nil, errors.New("the file is not UTF-8, so newText can only be ASCII; for more, convert it first, as with iconv")
	}
	changes, err := edit.Locate(text, withFileNewlines)
	if !errors.Is(err, textedit.ErrNotFound) {
		return changes, err
	}
	first, lines := textedit.Nearest(text, edit.Old)
	shown := e.show(lines)
	if shown == "" {
		return nil, fmt.Errorf("%w; read the file and copy the text exactly", err)
	}
	return nil, fmt.Errorf("%w; the nearest text, from line %d, is:\n%s", err, first, shown)
}

func (e *editor) note() string {
	if e.inexact {
		return "; oldText differed in white space or typography, and the file keeps its own in what you did not change"
	}
	return ""
}

// excerpt prepares lines of a file for an error. It masks before it clips, as half a secret would not be recognised.
func (f Files) excerpt(lines string) string {
	const maxTokens = 500
	if !f.run.Policy.Permits("read").Allowed {
		return ""
	}
	return tool.Clip(strings.ToValidUTF8(f.Mask(lines), unreadable), maxTokens)
}
