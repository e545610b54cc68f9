// Package textfile reads the text files that people edit by hand, so that the
// way an editor saved one makes no difference to what chela sees.
package textfile

import (
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

var (
	// ErrDanglingLink reports a symbolic link whose target is gone.
	ErrDanglingLink = errors.New("a dangling link")
	// ErrNotText reports a file with NUL bytes.
	ErrNotText = errors.New("not text: it holds NUL bytes (binary, or UTF-16 without a byte-order mark); save it as UTF-8")
)

// Text is a decoded file: valid UTF-8 with LF line ends and no byte-order mark.
type Text struct {
	Content string
	// BadLine is the first line, from 1, that was not UTF-8, or zero. Such
	// bytes became U+FFFD; legacy encodings are never guessed.
	BadLine int
}

// Warning describes BadLine for the file's owner, or is empty.
func (t Text) Warning() string {
	if t.BadLine == 0 {
		return ""
	}
	return fmt.Sprintf("line %d is not UTF-8, so some characters are lost; save the file as UTF-8", t.BadLine)
}

// Read decodes a regular file of at most limit bytes, following links. Errors
// give the cause without the name; only an absent file is [fs.ErrNotExist].
func Read(fsys fs.FS, name string, limit int64) (Text, error) {
	data, err := Bytes(fsys, name, limit)
	if err != nil {
		return Text{}, err
	}
	return Decode(data)
}

// ReadFile is [Read] for a path of the operating system.
func ReadFile(path string, limit int64) (Text, error) {
	return Read(os.DirFS(filepath.Dir(path)), filepath.Base(path), limit)
}

// Bytes is [Read] without the decoding.
func Bytes(fsys fs.FS, name string, limit int64) ([]byte, error) {
	info, err := Stat(fsys, name)
	if err != nil {
		return nil, err
	}
	if info.Size() > limit {
		return nil, fmt.Errorf("too large: %s, over the limit of %s", Size(info.Size()), Size(limit))
	}
	data, err := fs.ReadFile(fsys, name)
	return data, cause(err)
}

// Head returns at most limit bytes from the start of a regular file of any size. After an error, it has what was read until then.
func Head(fsys fs.FS, name string, limit int64) ([]byte, error) {
	if _, err := Stat(fsys, name); err != nil {
		return nil, err
	}
	file, err := fsys.Open(name)
	if err != nil {
		return nil, cause(err)
	}
	defer file.Close()
	data, err := io.ReadAll(io.LimitReader(file, limit))
	return data, cause(err)
}

// Stat describes a regular file, and fails as [Read] does for anything else.
// It belongs before any open, since opening a pipe would block.
func Stat(fsys fs.FS, name string) (fs.FileInfo, error) {
	info, err := fs.Stat(fsys, name)
	switch {
	case errors.Is(err, fs.ErrNotExist):
		if target, err := fs.ReadLink(fsys, name); err == nil {
			return nil, fmt.Errorf("%w to %s", ErrDanglingLink, target)
		}
		return nil, fs.ErrNotExist
	case err != nil:
		return nil, cause(err)
	case info.IsDir():
		return nil, errors.New("a folder, not a regular file")
	case !info.Mode().IsRegular():
		return nil, errors.New("a pipe, socket or device, not a regular file")
	}
	return info, nil
}

// Decode turns UTF-8, or UTF-16 with a byte-order mark, into [Text].
func Decode(data []byte) (Text, error) {
	data, _, err := transform.Bytes(unicode.BOMOverride(transform.Nop), data)
	if err != nil {
		return Text{}, err
	}
	content := string(data)
	if strings.Contains(content, "\x00") {
		return Text{}, ErrNotText
	}
	content = withLF(content)
	if utf8.ValidString(content) {
		return Text{Content: content}, nil
	}
	return Text{Content: strings.ToValidUTF8(content, unreadable), BadLine: firstBadLine(content)}, nil
}

func firstBadLine(content string) (n int) {
	for line := range strings.Lines(content) {
		n++
		if !utf8.ValidString(line) {
			break
		}
	}
	return n
}

func cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	return err
}

// Size words a file's size, rounded up.
func Size(bytes int64) string {
	if bytes < 1<<20 {
		return fmt.Sprintf("%d bytes", bytes)
	}
	return fmt.Sprintf("%d MiB", (bytes+1<<20-1)>>20)
}
