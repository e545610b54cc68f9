package browser

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/base/picture"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/guard/execenv"
	"github.com/chela-agent/chela/internal/guard/outsider"
	"github.com/chela-agent/chela/internal/store/attachments"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
)

const (
	// downloadPatience is how long any action waits for a download that it has started.
	downloadPatience = 10 * time.Second
	// chooserPatience is how long a page may take to ask for files after a click.
	chooserPatience = 3 * time.Second
)

// save keeps a file among the conversation's attachments, where the tools can read it, and returns its path there.
// The call's path gives it another name, but no other place.
func (c *call) save(name string, content io.Reader) (string, error) {
	if c.in.Path != "" {
		name = filepath.Base(c.in.Path)
	}
	folder := execenv.AttachmentsOf(c.run.Config, c.run.Policy.Audience)
	file, err := folder.Save(attachments.Incoming{Name: name, Limit: driver.MaxDownloadBytes, Fetch: func(w io.Writer) error {
		_, err := io.Copy(w, content)
		return err
	}}, c.run.Now())
	if err != nil {
		return "", fmt.Errorf("the file could not be saved: %w", err)
	}
	return execenv.AttachmentPath(folder, file, c.run.Policy.Sandboxed), nil
}

func (c *call) screenshot(ctx context.Context) error {
	e, err := c.optionalElement(ctx, c.in.Ref, c.in.Selector)
	if err != nil {
		return err
	}
	if e != nil && c.in.FullPage {
		return errors.New("a screenshot is of the full page or of one element, and not both")
	}
	if err := c.noteScreenshot(ctx); err != nil {
		return err
	}
	shot := driver.Shot{Format: cmp.Or(c.in.Type, "png"), FullPage: c.in.FullPage, Element: e}
	var data []byte
	var cut bool
	err = c.do(ctx, func(ctx context.Context) error {
		data, cut, err = c.tab.Screenshot(ctx, shot)
		return err
	})
	if err != nil {
		return err
	}
	file := io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data)))
	fitted, err := picture.FitFile(ctx, file, picture.Parts{MaxTokens: c.maxTokens})
	if err != nil {
		return err
	}
	c.report.images = fitted.Images
	if cut {
		c.report.note("The picture ends after %d pixels.", driver.MaxPictureHeight)
	}
	if fitted.Note != "" {
		c.report.note("%s", fitted.Note)
	}
	return c.offer(ctx, "screenshot."+shot.Format, data)
}

func (c *call) pdf(ctx context.Context) (err error) {
	var data []byte
	err = c.do(ctx, func(ctx context.Context) error {
		data, err = c.tab.PDF(ctx)
		return err
	})
	if err != nil {
		return err
	}
	return c.offer(ctx, "page.pdf", data)
}

// offer saves a likeness of the page, and tells the model how to send it.
func (c *call) offer(ctx context.Context, name string, data []byte) error {
	path, err := c.save(name, bytes.NewReader(data))
	if err != nil {
		return err
	}
	c.report.note("Saved. The user has not seen it; this line in your reply sends it:\nMEDIA:%s", path)
	_, err = c.heading(ctx)
	return err
}

// download clicks what the call names, if anything, and waits for the file.
func (c *call) download(ctx context.Context) error {
	if c.in.Action == "download" {
		if err := c.doStep(ctx, step{Kind: "click", Ref: c.in.Ref, Selector: c.in.Selector}); err != nil {
			return err
		}
	}
	began, err := c.tab.AwaitDownload(ctx, c.timeout())
	if err != nil {
		return err
	}
	if !began {
		return errors.Join(fmt.Errorf("no download began within %v", c.timeout()), c.showChanges(ctx))
	}
	c.saveDownloads(ctx, c.timeout())
	info, err := c.tab.Info(ctx)
	c.report.source = outsider.Page(cmp.Or(c.in.URL, info.URL)) // The site chose the file's name.
	return err
}

func (c *call) saveDownloads(ctx context.Context, patience time.Duration) {
	for _, d := range c.tab.TakeDownloads(ctx, patience) {
		name := attachments.SafeName(d.Name)
		switch {
		case !d.Done:
			c.report.note("%s is still being downloaded; action waitfordownload waits for it.", name)
		case !d.Complete:
			c.report.note("The download of %s broke off, or was over %s.", name, textfile.Size(driver.MaxDownloadBytes))
		default:
			c.report.note("%s", c.saveDownload(d))
		}
	}
}

// saveDownload moves a download out of the browser's folder, and says what became of it.
func (c *call) saveDownload(d driver.Download) string {
	defer os.Remove(d.Path)
	file, err := os.Open(d.Path)
	path := ""
	if err == nil {
		defer file.Close()
		path, err = c.save(d.Name, file)
	}
	if err != nil {
		return fmt.Sprintf("The download of %s is lost: %v", attachments.SafeName(d.Name), err)
	}
	return "Downloaded to " + path
}

// An upload is a set of files that the guards have let out.
type upload struct {
	names  string   // as the model gave them
	copies []string // which the browser reads
}

// upload gives files to the field that the call names, or that the page has asked for. If there is none, they wait for one.
func (c *call) upload(ctx context.Context) error {
	files, err := c.copyUploads(ctx)
	if err != nil {
		return err
	}
	input, err := c.fileInput(ctx)
	if err != nil {
		return err
	}
	if input == nil {
		c.tab.upload = files
		c.report.note("Nothing is uploaded yet. Now click what asks for a file, and it gets these.")
		return nil
	}
	if err := c.give(ctx, input, files); err != nil {
		return err
	}
	return c.showChanges(ctx)
}

// fileInput returns the field that the call is for, or nil. It clicks an element that is not itself such a field.
func (c *call) fileInput(ctx context.Context) (*driver.Element, error) {
	e, err := c.optionalElement(ctx, c.in.Ref, c.in.Selector)
	if err != nil || e == nil {
		return c.tab.chooser, err
	}
	if is, err := ask(ctx, c, e.IsFileInput); err != nil || is {
		return e, err
	}
	if err := c.doStep(ctx, step{Kind: "click", Ref: c.in.Ref, Selector: c.in.Selector}); err != nil {
		return nil, err
	}
	err = c.do(ctx, func(ctx context.Context) error {
		e, err = c.tab.TakeChooser(ctx, chooserPatience)
		return err
	})
	if err == nil && e == nil {
		return nil, errors.Join(errors.New("it was clicked, and the page did not ask for a file"), c.showChanges(ctx))
	}
	return e, err
}

func (c *call) give(ctx context.Context, input *driver.Element, files *upload) error {
	if err := c.confirmInput(ctx, input.Site(), "upload these files", files.names, false); err != nil {
		return err
	}
	c.tab.upload, c.tab.chooser = nil, nil
	err := c.do(ctx, func(ctx context.Context) error {
		if err := c.tab.Check(ctx, input); err != nil {
			return err
		}
		return input.SetFiles(ctx, files.copies)
	})
	if err != nil {
		return fmt.Errorf("the field for the files: %w", err)
	}
	c.report.note("The page's field has the files.")
	return nil
}

// serveChooser deals with a page that has asked for files.
func (c *call) serveChooser(ctx context.Context) error {
	var input *driver.Element
	err := c.do(ctx, func(ctx context.Context) (err error) {
		input, err = c.tab.TakeChooser(ctx, 0)
		return err
	})
	if err != nil || input == nil {
		return err
	}
	c.tab.chooser = input
	if c.tab.upload == nil {
		c.report.note("The page asks for a file: use action upload with paths.")
		return nil
	}
	if err := c.give(ctx, input, c.tab.upload); err != nil {
		return err
	}
	return c.followTabs(ctx)
}

// copyUploads copies the call's files under the rules for sending one. The browser never gets a path of the model's, at which
// a link could take the file's place before the page reads it.
func (c *call) copyUploads(ctx context.Context) (*upload, error) {
	if err := c.run.Env.Reach(ctx, false, c.in.Paths...); err != nil {
		return nil, err
	}
	files := &upload{names: strings.Join(c.in.Paths, "\n")}
	for _, path := range c.in.Paths {
		copied, err := c.copyUpload(path)
		if err != nil {
			return nil, err
		}
		files.copies = append(files.copies, copied)
	}
	return files, nil
}

func (c *call) copyUpload(path string) (string, error) {
	file, size, err := c.run.Env.Access.OpenAttachment(path)
	if err != nil {
		return "", err
	}
	defer file.Close()
	if size > driver.MaxDownloadBytes {
		return "", fmt.Errorf("%s: over %s, which is the most that is uploaded", path, textfile.Size(driver.MaxDownloadBytes))
	}
	dir, err := os.MkdirTemp(c.session.entry.scratch, "upload")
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
