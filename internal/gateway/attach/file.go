package attach

import (
	"cmp"
	"context"
	"fmt"
	"io"
	"math"
	"os"
	"path"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/base/picture"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/channel"
	"github.com/chela-agent/chela/internal/store/attachments"
)

// Files attaches copies of this machine's files to a message for a session. It fails at the first that cannot be attached,
// since the user is there to mend that. Only the quotas limit their size.
func Files(ctx context.Context, s *agent.Session, m *agent.Message, paths []string) error {
	intake := New(s)
	intake.picked = m.Model
	for _, path := range paths {
		src, err := localSource(path)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		src.Guest = !s.Audience.Owner
		text, err := intake.Take(ctx, src)
		if err != nil {
			return fmt.Errorf("%s: %w", path, err)
		}
		m.Text = strings.TrimLeft(m.Text+"\n"+text, "\n")
	}
	intake.AddTo(m)
	return nil
}

// Check returns why a file of this machine cannot be attached, or nil.
func Check(path string) error {
	_, err := localSource(path)
	return err
}

func localSource(path string) (Source, error) {
	path, err := filepath.Abs(path)
	if err != nil {
		return Source{}, err
	}
	info, err := textfile.Stat(os.DirFS(filepath.Dir(path)), filepath.Base(path))
	if err != nil {
		return Source{}, err
	}
	fetch := func(_ context.Context, w io.Writer) error {
		file, err := os.Open(path)
		if err != nil {
			return err
		}
		defer file.Close()
		_, err = io.Copy(w, file)
		return err
	}
	return Source{Attachment: channel.Attachment{Name: info.Name(), Size: info.Size()}, Limit: math.MaxInt64, Fetch: fetch}, nil
}

func fit(ctx context.Context, saved attachments.File) (picture.Fitted, error) {
	file, err := os.Open(saved.Path)
	if err != nil {
		return picture.Fitted{}, err
	}
	defer file.Close()
	return picture.FitFile(ctx, io.NewSectionReader(file, 0, saved.Size), picture.Parts{})
}

// fileName returns the name under which an attachment is saved. Programs go by the extension, so a name without one gets its type's.
func fileName(a channel.Attachment) string {
	name := attachments.SafeName(cmp.Or(a.Name, string(a.Kind)))
	if path.Ext(name) != "" {
		return name
	}
	mediaType, _, _ := strings.Cut(a.MediaType, ";")
	_, subtype, _ := strings.Cut(mediaType, "/")
	switch {
	case mediaType == "image/jpeg":
		return name + ".jpg"
	case mediaType == "audio/mpeg":
		return name + ".mp3"
	case mediaType == "audio/mp4":
		return name + ".m4a"
	case mediaType == "video/quicktime":
		return name + ".mov"
	case subtype != "" && len(subtype) <= 4: // Such a short one is an extension too, as are pdf, png, ogg and webm.
		return attachments.SafeName(name + "." + subtype)
	}
	return name
}
