package tools

import (
	"context"
	"errors"
	"strings"

	"github.com/chela-agent/chela/internal/reach"
	"github.com/chela-agent/chela/internal/redact"
	"github.com/chela-agent/chela/internal/textfile"
)

type writeInput struct {
	Path    string `json:"path" alias:"file_path"`
	Content string `json:"content"`
	Append  bool   `json:"append,omitempty"`
}

// Write returns the write tool. With appendOnly it never replaces text, which
// suits a turn that nobody is watching.
func Write(files *reach.Rules, appendOnly bool) Tool {
	return define(Tool{
		Name:        "write",
		Summary:     "create, replace or append to a file",
		Description: "Replaces the file, unless append is true. Makes folders.",
		Everyday:    true,
	}, func(_ context.Context, in writeInput, _ int) (Result, error) {
		if err := checkUnmasked(in.Content); err != nil {
			return Result{}, err
		}
		done := "Wrote "
		err := files.Update(in.Path, func(old []byte) ([]byte, error) {
			if len(old) == 0 || !in.Append && !appendOnly {
				return []byte(in.Content), checkReplace(old)
			}
			done = "Appended to "
			return textfile.Revise(old, func(text string, asSaved func(string) string) (string, error) {
				if !strings.HasSuffix(text, "\n") && !strings.HasSuffix(text, "\r") && !strings.HasPrefix(in.Content, "\n") {
					text += asSaved("\n")
				}
				return text + asSaved(in.Content), nil
			})
		})
		return Result{Text: done + in.Path}, err
	})
}

// checkReplace refuses to lose what the model cannot have seen.
func checkReplace(old []byte) error {
	if _, err := textfile.Decode(old); err != nil {
		return errors.New("it exists but cannot be read as text, so it is not replaced; tell the owner")
	}
	return nil
}

// checkUnmasked keeps the mask, which is all that the model saw of a secret, from taking the secret's place.
func checkUnmasked(text string) error {
	if strings.Contains(text, redact.Mask) {
		return errors.New(redact.Mask + " stands for a secret that you cannot see or copy; use edit on the text round it")
	}
	return nil
}
