package browser

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"time"

	"github.com/chela-agent/chela/internal/base/picture"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/store/attachments"
	"github.com/chela-agent/chela/internal/tool"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
)

// A saver keeps files from the browser among the conversation's attachments, where the tools can read them.
type saver struct {
	run    *tool.Run
	report *report
	// path is the call's argument, which gives a file another name, but no other place.
	path string
}

// save returns the path by which the tools reach the file.
func (s saver) save(name string, content io.Reader) (string, error) {
	if s.path != "" {
		name = filepath.Base(s.path)
	}
	folder := execenv.AttachmentsOf(s.run.Config, s.run.Policy.Audience)
	file, err := folder.Save(attachments.Incoming{Name: name, Limit: driver.MaxDownloadBytes, Fetch: func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	}}, s.run.Now())
	if err != nil {
		return "", fmt.Errorf("the file could not be saved: %w", err)
	}
	return execenv.AttachmentPath(folder, file, s.run.Policy.Sandboxed), nil
}

func (s saver) screenshot(ctx context.Context, p page, shot driver.Shot) error {
	var data []byte
	var cut bool
	err := p.read(ctx, func(ctx context.Context) (err error) {
		data, cut, err = p.Screen.Screenshot(ctx, shot)
		return err
	})
	if err != nil {
		return err
	}
	file := io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	fitted, err := picture.FitFile(ctx, file, picture.Parts{MaxTokens: s.report.maxTokens})
	if err != nil {
		return err
	}
	s.report.images = fitted.Images
	if cut {
		s.report.note("The picture ends after %d pixels.", driver.MaxPictureHeight)
	}
	if fitted.Note != "" {
		s.report.note("%s", fitted.Note)
	}
	return s.offer(ctx, p, "screenshot."+shot.Format, data)
}

func (s saver) pdf(ctx context.Context, p page) error {
	data, err := query(ctx, p, p.Screen.PDF)
	if err != nil {
		return err
	}
	return s.offer(ctx, p, "page.pdf", data)
}

// offer saves a picture or a PDF of the page, and tells the model how to send it.
func (s saver) offer(ctx context.Context, p page, name string, data []byte) error {
	path, err := s.save(name, bytes.NewReader(data))
	if err != nil {
		return err
	}
	s.report.note("Saved. The user has not seen it; this line in your reply sends it:\nMEDIA:%s", path)
	_, err = s.report.heading(ctx, p.tab)
	return err
}

// downloads waits for those of a tab, for at most limit, and saves them. It returns how many it has told of.
func (s saver) downloads(ctx context.Context, t *tab, limit time.Duration) int {
	all := t.Downloads.Take(ctx, limit)
	for _, d := range all {
		name := attachments.SafeName(d.Name)
		switch {
		case !d.Done:
			s.report.note("%s is still being downloaded; action waitfordownload waits for it.", name)
		case !d.Complete:
			s.report.note("The download of %s broke off, or was over %s.", name, textfile.Size(driver.MaxDownloadBytes))
		default:
			s.report.note("%s", s.download(d))
		}
	}
	return len(all)
}

// download moves a download out of the browser's folder, and says what became of it.
func (s saver) download(d driver.Download) string {
	defer os.Remove(d.Path)
	file, err := os.Open(d.Path)
	path := ""
	if err == nil {
		defer file.Close()
		path, err = s.save(d.Name, file)
	}
	if err != nil {
		return fmt.Sprintf("The download of %s is lost: %v", attachments.SafeName(d.Name), err)
	}
	return "Downloaded to " + path
}
