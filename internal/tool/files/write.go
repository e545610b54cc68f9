package files

import (
	"context"
	"errors"
	"fmt"

	"github.com/chela-agent/chela/internal/base/seen"
	"github.com/chela-agent/chela/internal/tool"
)

type writeInput struct {
	Path    string `json:"path" alias:"file_path"`
	Content string `json:"content" unless:"from"`
	Append  bool   `json:"append,omitempty"`
	Mode    string `json:"mode,omitempty"` // how other agents' tools ask for an append
	From    string `json:"from,omitempty"` // an attachment to copy; the message that brings one explains
}

// writeTool returns the write tool.
func writeTool(files Files) tool.Tool {
	return defineWrite(func(ctx context.Context, in writeInput, appends bool) (tool.Result, error) {
		if in.From != "" {
			return files.saveAttachment(ctx, in.From, in.Path)
		}
		if err := files.reach(ctx, true, in.Path); err != nil {
			return tool.Result{}, err
		}
		write, review := replace, files.review("write")
		if appends {
			write = appendTo
		}
		err := review.check(ctx, in.Path, func(old []byte) ([]byte, error) {
			if appends {
				return append([]byte{}, string(old)+in.Content...), nil
			}
			return append([]byte{}, in.Content...), files.checkReplace(in.Path, old)
		})
		if err != nil {
			return tool.Result{}, err
		}
		done, err := write(files, in.Path, in.Content)
		if err != nil {
			return tool.Result{}, err
		}
		return review.result(ctx, done), nil
	})
}

// defineWrite checks a call's arguments, and leaves the writing to write.
func defineWrite(write func(ctx context.Context, in writeInput, appends bool) (tool.Result, error)) tool.Tool {
	return tool.Define(tool.Tool{
		Name:        "write",
		Summary:     "create, replace or append to a file",
		Description: "Replaces the file, unless append is true. Makes folders.",
		Everyday:    true,
		Unlisted:    []string{"mode", "from"},
	}, func(ctx context.Context, in writeInput, _ int) (tool.Result, error) {
		appends, err := in.appends()
		if err != nil {
			return tool.Result{}, err
		}
		if in.From != "" && (appends || in.Content != "") {
			return tool.Result{}, errors.New("from copies a whole file, so leave content empty and do not append")
		}
		if err := checkUnmasked(in.Content); err != nil {
			return tool.Result{}, err
		}
		return write(ctx, in, appends)
	})
}

func (in writeInput) appends() (bool, error) {
	switch in.Mode {
	case "":
		return in.Append, nil
	case "append", "a":
		return true, nil
	case "overwrite", "replace", "write", "w":
		if in.Append {
			return false, errors.New("mode and append contradict each other; give only append")
		}
		return false, nil
	}
	return false, fmt.Errorf("mode cannot be %.40q; leave it out, and set append to true to add to the file", in.Mode)
}

// maxSeenBytes is more text than any model's window holds, so that a larger file need not be read to be refused.
const maxSeenBytes = 16 << 20

func replace(files Files, path, content string) (string, error) {
	if file, err := files.Read(path); err == nil && file.Content != nil {
		_ = file.Content.Close() // It was only opened for its size.
		if file.Size > maxSeenBytes {
			return "", fmt.Errorf("%s: not replaced, as it is too large for you to have seen; %s", path, insteadOfReplacing)
		}
	}
	data, same := []byte(content), false
	err := files.Update(path, func(old []byte) ([]byte, error) {
		same = old != nil && string(old) == content
		if same {
			return old, nil
		}
		return data, files.checkReplace(path, old)
	})
	if err != nil {
		return "", err
	}
	files.recordWritten(path, data, nil)
	if same {
		return unchanged(path, "it holds this text already"), nil
	}
	return "Wrote " + path, nil
}

func appendTo(files Files, path, content string) (string, error) {
	added, created, err := files.Append(path, content)
	switch {
	case err != nil:
		return "", err
	case created:
		files.recordWritten(path, []byte(content), nil)
		return "Wrote " + path, nil
	case added == "":
		return unchanged(path, "content is empty"), nil
	}
	files.Seen.Record(seen.NewSpan(seen.Appended, files.Target(path), 0, added))
	return "Appended to " + path, nil
}
