package tools

import (
	"cmp"
	"context"
	"fmt"
	"strings"
	"unicode/utf8"

	"github.com/chela-agent/chela/internal/llm"
	"github.com/chela-agent/chela/internal/reach"
	"github.com/chela-agent/chela/internal/textfile"
	"github.com/chela-agent/chela/internal/tokens"
)

// The most that one read returns.
const (
	maxReadLines = 2000
	maxReadBytes = 50 << 10
)

// HandlePrefix starts the paths that name no file, but something that the runtime keeps.
const HandlePrefix = "chela:"

type readInput struct {
	Path   string `json:"path" alias:"file_path"`
	Offset int    `json:"offset,omitempty" jsonschema:"first line, from 1"`
	Limit  int    `json:"limit,omitempty"`
	Column int    `json:"column,omitempty"` // only a very long line needs it, and then the result explains
}

// Read returns the read tool. Recall resolves a path that starts with [HandlePrefix].
func Read(files *reach.Rules, recall func(ctx context.Context, handle string) (Result, error)) Tool {
	return define(Tool{
		Name:        "read",
		Summary:     "read a file or folder",
		Description: fmt.Sprintf("Up to %d lines of text, an image, or a folder's listing.", maxReadLines),
		Everyday:    true,
		unlisted:    []string{"column"},
	}, func(ctx context.Context, in readInput, room int) (whole Result, err error) {
		if strings.HasPrefix(in.Path, HandlePrefix) {
			whole, err = recall(ctx, in.Path)
		} else {
			whole, err = readFile(files, in.Path)
		}
		if err != nil || len(whole.Images) > 0 {
			return whole, err
		}
		text, err := page(whole.Text, in, room)
		return Result{Text: text}, err
	})
}

func readFile(files *reach.Rules, path string) (Result, error) {
	file, err := files.Read(path)
	switch {
	case err != nil:
		return Result{}, err
	case file.Folder:
		return Result{Text: strings.Join(file.Names, "\n")}, nil
	case imageType(file.Data) != "":
		image, err := NewImage(file.Data)
		return Result{Text: path, Images: []llm.Image{image}}, err
	}
	text, err := textfile.Decode(file.Data)
	if err != nil {
		return Result{}, fmt.Errorf("%s: %w", path, err)
	}
	return Result{Text: text.Content}, nil
}

// page returns the lines asked for, as far as they fit, and says how to get the rest.
func page(text string, in readInput, room int) (string, error) {
	if text == "" {
		return "[empty]", nil
	}
	first, total := max(in.Offset, 1), strings.Count(strings.TrimSuffix(text, "\n"), "\n")+1
	if first > total {
		return "", fmt.Errorf("offset %d is past the last line, %d", first, total)
	}
	text = text[lineOffset(text, first-1):]
	skipped := 0
	for ; skipped < in.Column-1 && text != "" && text[0] != '\n'; skipped++ {
		_, size := utf8.DecodeRuneInString(text)
		text = text[size:]
	}

	wanted := text[:lineOffset(text, min(cmp.Or(max(in.Limit, 0), maxReadLines), maxReadLines))]
	shown := fit(wanted, room)
	if end := strings.LastIndexByte(shown, '\n'); shown != wanted && end >= 0 {
		shown = shown[:end+1]
	}
	switch next := first + strings.Count(shown, "\n"); {
	case len(shown) == len(text):
		return shown, nil
	case next == first:
		return fmt.Sprintf("%s\n[line %d goes on: read with offset %d and column %d]", shown, first, first, skipped+utf8.RuneCountInString(shown)+1), nil
	default:
		return fmt.Sprintf("%s[lines %d-%d of %d; the rest is from offset %d]", shown, first, next-1, total, next), nil
	}
}

// lineOffset returns the offset after text's first n lines.
func lineOffset(text string, n int) (offset int) {
	for line := range strings.Lines(text) {
		if n--; n < 0 {
			break
		}
		offset += len(line)
	}
	return offset
}

// fit returns as much of the start of text as one result may hold.
func fit(text string, room int) string {
	if len(text) > maxReadBytes {
		text = strings.ToValidUTF8(text[:maxReadBytes], "")
	}
	return tokens.Prefix(text, room)
}
