package files

import (
	"context"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"strings"

	"github.com/chela-agent/chela/internal/base/document"
	"github.com/chela-agent/chela/internal/base/picture"
	"github.com/chela-agent/chela/internal/tool"
)

type readInput struct {
	Path   string `json:"path" alias:"file_path"`
	Offset int    `json:"offset,omitempty" jsonschema:"first line, from 1"`
	Limit  int    `json:"limit,omitempty"`
	Column int    `json:"column,omitempty"` // only a very long line needs it, and then the result explains
	// Password is for an encrypted PDF, whose error explains.
	Password string `json:"password,omitempty"`
	// Encoding is for text that is not UTF-8, whose result explains.
	Encoding string `json:"encoding,omitempty"`
}

func (in readInput) lines() tool.Range {
	return tool.Range{Offset: in.Offset, Limit: in.Limit, Column: in.Column}
}

// readTool returns the read tool.
func readTool(files Files) tool.Tool {
	return tool.Define(tool.Tool{
		Name:        "read",
		Summary:     "read a file or folder",
		Description: fmt.Sprintf("Up to %d lines of text, an image, a PDF or Office file, or a folder's listing.", tool.MaxPageLines),
		Everyday:    true,
		Unlisted:    []string{"column", "password", "encoding"},
	}, func(ctx context.Context, in readInput, maxTokens int) (tool.Result, error) {
		if strings.HasPrefix(in.Path, tool.HandlePrefix) {
			return ReadHandle(ctx, files.run, in.Path, in.lines(), maxTokens)
		}
		if err := files.reach(ctx, false, in.Path); err != nil {
			return tool.Result{}, err
		}
		return readFile(ctx, files, in, maxTokens)
	})
}

func readFile(ctx context.Context, files Files, in readInput, maxTokens int) (tool.Result, error) {
	file, err := files.Read(in.Path)
	if errors.Is(err, fs.ErrNotExist) {
		return tool.Result{}, files.withSimilarNames(in.Path, err)
	} else if err != nil {
		return tool.Result{}, err
	}
	if file.Content == nil {
		p, err := tool.PageOf(strings.Join(file.Names, "\n"), in.lines(), maxTokens)
		return tool.Result{Text: p.String()}, err
	}
	defer file.Content.Close()
	head := make([]byte, document.HeadBytes)
	n, _ := file.Content.ReadAt(head, 0) // Reading the text meets any error again.
	whole := io.NewSectionReader(file.Content, 0, file.Size)
	switch {
	case picture.Is(head[:n]):
		return readPicture(ctx, whole, in, maxTokens)
	case document.Is(head[:n], in.Path):
		return readDocument(ctx, files, whole, in, maxTokens)
	}
	text, err := decodeAs(in.Encoding, file.Content)
	if err != nil {
		return tool.Result{}, err
	}
	return files.Show(text, file.Size, in.Path, in.lines(), maxTokens)
}

// readDocument notes nothing as seen: the model gets text that was made from the file, and could not write the file back.
func readDocument(ctx context.Context, files Files, file *io.SectionReader, in readInput, maxTokens int) (tool.Result, error) {
	request := document.Request{Offset: in.Offset, Column: in.Column, Limit: in.Limit, MaxTokens: maxTokens, Password: in.Password}
	result, err := tool.DocumentsOf(files.run).Read(ctx, file, request, "a document")
	if err != nil {
		return tool.Result{}, fmt.Errorf("%s: %w", in.Path, err)
	}
	return result, nil
}

// readPicture takes the offset as the number of a long picture's part.
func readPicture(ctx context.Context, file *io.SectionReader, in readInput, maxTokens int) (tool.Result, error) {
	fitted, err := picture.FitFile(ctx, file, picture.Parts{First: in.Offset, MaxTokens: maxTokens})
	if err != nil {
		return tool.Result{}, fmt.Errorf("%s: %w", in.Path, err)
	}
	return tool.Result{Text: strings.TrimSpace(in.Path + "\n" + fitted.Note), Images: fitted.Images}, nil
}
