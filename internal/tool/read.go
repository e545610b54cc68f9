package tool

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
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
func Read(files Files, recall func(ctx context.Context, handle string) (window.Entry, error)) Tool {
	return define(Tool{
		Name:        "read",
		Summary:     "read a file or folder",
		Description: fmt.Sprintf("Up to %d lines of text, an image, or a folder's listing.", maxReadLines),
		Everyday:    true,
		unlisted:    []string{"column"},
	}, func(ctx context.Context, in readInput, room int) (Result, error) {
		if !strings.HasPrefix(in.Path, HandlePrefix) {
			return readFile(files, in, room)
		}
		entry, err := recall(ctx, in.Path)
		if err != nil || len(entry.Images) > 0 {
			return Result{Text: entry.Text, Images: entry.Images}, err
		}
		p, err := pageOf(entry.Text, in, room)
		if err == nil && p.text == entry.Text { // The model sees again what a result that was set aside had shown.
			files.Seen.Record(entry.Files...)
		}
		return Result{Text: p.String()}, err
	})
}

func readFile(files Files, in readInput, room int) (Result, error) {
	file, err := files.Read(in.Path)
	if err != nil {
		return Result{}, err
	}
	if file.Content == nil {
		p, err := pageOf(strings.Join(file.Names, "\n"), in, room)
		return Result{Text: p.String()}, err
	}
	defer file.Content.Close()
	const sniffBytes = 512
	head := make([]byte, sniffBytes)
	n, _ := file.Content.ReadAt(head, 0) // Reading the text meets any error again.
	if imageType(head[:n]) != "" {
		return readImage(file, in.Path)
	}
	return files.show(file.Content, file.Size, in, room)
}

func readImage(file fileaccess.File, path string) (Result, error) {
	if err := checkImageSize(file.Size); err != nil {
		return Result{}, err
	}
	data, err := io.ReadAll(io.LimitReader(file.Content, file.Size))
	if err != nil {
		return Result{}, err
	}
	image, err := NewImage(data)
	return Result{Text: path, Images: []llm.Image{image}}, err
}
