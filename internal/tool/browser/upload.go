package browser

import (
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
)

// An upload is a set of files that the guards have let out.
type upload struct {
	names  string   // as the model gave them
	copies []string // which the browser reads
}

// An uploader gives the owner's files to pages.
type uploader struct {
	env     *execenv.Environment
	guard   actGuard
	report  *report
	scratch string // where the copies go
}

func (u uploader) give(ctx context.Context, p page, input *driver.Element, files *upload) error {
	if err := u.guard.confirmInput(ctx, p, input.Site(), "upload these files", files.names, false); err != nil {
		return err
	}
	p.upload, p.chooser = nil, nil
	err := p.read(ctx, func(ctx context.Context) error {
		if err := input.Check(ctx); err != nil {
			return err
		}
		return input.SetFiles(ctx, files.copies)
	})
	if err != nil {
		return fmt.Errorf("the field for the files: %w", err)
	}
	u.report.note("The page's field has the files.")
	return nil
}

// serveChooser gives the files that are waiting to a page that has asked for some, and reports whether it has.
func (u uploader) serveChooser(ctx context.Context, p page) (gave bool, err error) {
	input, err := p.takeChooser(ctx, 0)
	if err != nil || input == nil {
		return false, err
	}
	p.chooser = input
	if p.upload == nil {
		u.report.note("The page asks for a file: use action upload with paths.")
		return false, nil
	}
	err = u.give(ctx, p, input, p.upload)
	return err == nil, err
}

// prepare copies files under the rules for sending one. The browser never gets a path of the model's, at which
// a link could take the file's place before the page reads it.
func (u uploader) prepare(ctx context.Context, paths []string) (*upload, error) {
	if err := u.env.RequireAccess(ctx, false, paths...); err != nil {
		return nil, err
	}
	files := &upload{names: strings.Join(paths, "\n")}
	for _, path := range paths {
		copied, err := u.copy(path)
		if err != nil {
			return nil, err
		}
		files.copies = append(files.copies, copied)
	}
	return files, nil
}

func (u uploader) copy(path string) (string, error) {
	file, size, err := u.env.Access.OpenAttachment(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if size > driver.MaxDownloadBytes {
		return "", fmt.Errorf("%s: over %s, which is the most that is uploaded", path, textfile.Size(driver.MaxDownloadBytes))
	}
	dir, err := os.MkdirTemp(u.scratch, "upload")
	if err != nil {
		return "", err
	}
	copied, err := os.Create(filepath.Join(dir, filepath.Base(path)))
	if err != nil {
		return "", err
	}
	_, err = io.Copy(copied, io.LimitReader(file, size))
	return copied.Name(), errors.Join(err, copied.Close())
}
