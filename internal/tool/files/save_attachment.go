package files

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/workspace"
)

// saveAttachment copies an attachment to a new file, for a run whose commands are denied or need approval. The model need
// not have seen the content, so the copy replaces nothing, and is no file that later runs follow.
func (f Files) saveAttachment(ctx context.Context, from, path string) (tool.Result, error) {
	data, err := f.readAttachment(from)
	if err != nil {
		return tool.Result{}, err
	}
	if strings.HasSuffix(path, "/") {
		path += filepath.Base(from)
	}
	if err := f.reach(ctx, true, path); err != nil {
		return tool.Result{}, err
	}
	if f.run.Env.StandingOf(ctx, f.Target(path)) != execenv.Ordinary {
		return tool.Result{}, fmt.Errorf("%s: not written, as later runs follow it; read the attachment, and write its text as content", path)
	}
	err = f.Update(path, func(old []byte) ([]byte, error) {
		if old != nil && !bytes.Equal(old, data) {
			return nil, errors.New("another file has that name; choose a new one")
		}
		return data, nil
	})
	if err != nil {
		return tool.Result{}, err
	}
	return tool.Result{Text: "Saved the attachment as " + path}, nil
}

func (f Files) readAttachment(path string) ([]byte, error) {
	notAttachment := fmt.Errorf("%s: from takes only the path of a file that was sent to this conversation", path)
	if !f.IsAttachment(f.Target(path)) {
		return nil, notAttachment
	}
	file, err := f.Read(path)
	if err != nil {
		return nil, err
	}
	if file.Content == nil {
		return nil, notAttachment
	}
	defer file.Content.Close()
	if file.Size > workspace.MaxFileBytes {
		return nil, fmt.Errorf("%s: over %s, so copy it with a command", path, textfile.Size(workspace.MaxFileBytes))
	}
	data := make([]byte, file.Size)
	_, err = io.ReadFull(file.Content, data)
	return data, err
}
