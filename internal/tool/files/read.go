package files

import (
	"context"
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/seen"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/window"
)

type readInput struct {
	Path   string `json:"path" alias:"file_path"`
	Offset int    `json:"offset,omitempty" jsonschema:"first line, from 1"`
	Limit  int    `json:"limit,omitempty"`
	Column int    `json:"column,omitempty"` // only a very long line needs it, and then the result explains
}

func (in readInput) lines() tool.Range {
	return tool.Range{Offset: in.Offset, Limit: in.Limit, Column: in.Column}
}

// readTool returns the read tool. It calls resolve for a path that starts with [tool.HandlePrefix].
func readTool(files Files, resolve func(ctx context.Context, handle string) (window.Entry, error)) tool.Tool {
	return tool.Define(tool.Tool{
		Name:        "read",
		Summary:     "read a file or folder",
		Description: fmt.Sprintf("Up to %d lines of text, an image, or a folder's listing.", tool.MaxPageLines),
		Everyday:    true,
		Unlisted:    []string{"column"},
	}, func(ctx context.Context, in readInput, maxTokens int) (tool.Result, error) {
		if !strings.HasPrefix(in.Path, tool.HandlePrefix) {
			return readFile(files, in, maxTokens)
		}
		entry, err := resolve(ctx, in.Path)
		if err != nil || len(entry.Images) > 0 {
			return tool.Result{Text: entry.Text, Images: entry.Images}, err
		}
		p, err := tool.PageOf(entry.Text, in.lines(), maxTokens)
		if err == nil && p.Text == entry.Text { // The model sees again what a pruned result had shown.
			files.Seen.Record(seen.Decode(entry.Metadata)...)
		}
		return tool.Result{Text: p.String()}, err
	})
}

func readFile(files Files, in readInput, maxTokens int) (tool.Result, error) {
	file, err := files.Read(in.Path)
	if err != nil {
		return tool.Result{}, err
	}
	if file.Content == nil {
		p, err := tool.PageOf(strings.Join(file.Names, "\n"), in.lines(), maxTokens)
		return tool.Result{Text: p.String()}, err
	}
	defer file.Content.Close()
	const sniffBytes = 512
	head := make([]byte, sniffBytes)
	n, _ := file.Content.ReadAt(head, 0) // Reading the text meets any error again.
	if tool.ImageType(head[:n]) != "" {
		return readImage(file, in.Path)
	}
	return files.Show(file.Content, file.Size, in.Path, in.lines(), maxTokens)
}

func readImage(file fileaccess.File, path string) (tool.Result, error) {
	if err := tool.CheckImageSize(file.Size); err != nil {
		return tool.Result{}, err
	}
	data, err := io.ReadAll(io.LimitReader(file.Content, file.Size))
	if err != nil {
		return tool.Result{}, err
	}
	image, err := tool.NewImage(data)
	return tool.Result{Text: path, Images: []llm.Image{image}}, err
}

// handleResolver resolves a run's handles: an entry that was pruned from the context, or the list of skills.
func handleResolver(run *tool.Run) func(ctx context.Context, handle string) (window.Entry, error) {
	return func(ctx context.Context, handle string) (window.Entry, error) {
		if seq, ok := window.ParseHandle(handle); ok {
			return run.Store.Entry(ctx, run.Conversation, seq)
		}
		if handle != tool.SkillsHandle {
			return window.Entry{}, fmt.Errorf("there is no %.80s", handle)
		}
		// Those that the prompt left out come first, as they are what the model is after.
		all, listed := run.Turn.Skills(), len(run.Turn.Prompt().Catalog.Entries)
		var index strings.Builder
		for _, skill := range slices.Concat(all[listed:], all[:listed]) {
			fmt.Fprintf(&index, "%s (%s): %s\n", skill.Name, skill.Location, skill.Description)
		}
		return window.Entry{Message: llm.Message{Text: index.String()}}, nil
	}
}
