package fileaccess

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"hash/maphash"
	"io"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/workspace"
)

const (
	// headBytes is how much of a file is looked at to tell what it is.
	headBytes = 32 << 10
	// sourceBytes is how much of each private file copies are compared with, and how far a key is looked for in a file to attach.
	sourceBytes = 1 << 20
	// maxUnpackedBytes is how far a compressed archive is searched. A longer one counts as private.
	maxUnpackedBytes = 256 << 20
	// shortestLine is the length from which a line is unlikely to be in two files by chance.
	shortestLine = 8
)

// A contentScanner recognises private data by its content, whatever the file is called.
type contentScanner struct {
	mask func(string) string // hides the known keys; it may be nil
	// readPrivate yields the start of each private file. It is used at most once, to fill privateLines.
	readPrivate  iter.Seq[[]byte]
	privateLines lineSet
}

// isPrivateFile reports whether a file is a copy of a private file, holds a key, or is an export or archive that may
// hold either. A file that cannot be read counts as private.
func (s *contentScanner) isPrivateFile(path string) bool {
	info, err := os.Stat(path)
	if err != nil || !info.Mode().IsRegular() {
		return false
	}
	file, err := os.Open(path)
	if err != nil {
		return true
	}
	defer file.Close()
	head, err := readHead(file, headBytes)
	switch {
	case err != nil || s.isPrivateData(head):
		return true
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return s.zipIsPrivate(file, info.Size())
	case isGzip(head) || isTar(head):
		return s.tarIsPrivate(io.MultiReader(bytes.NewReader(head), file), isGzip(head))
	}
	return isOpaqueArchive(head)
}

func readHead(from io.Reader, limit int64) ([]byte, error) {
	return io.ReadAll(io.LimitReader(from, limit))
}

// isPrivateData judges the start of a file.
func (s *contentScanner) isPrivateData(head []byte) bool {
	return s.hasKey(head) || isExport(head) || s.isCopy(head)
}

func (s *contentScanner) hasKey(data []byte) bool {
	text := string(data)
	return strings.Contains(text, "PRIVATE KEY-----\n") || s.mask != nil && s.mask(text) != text
}

func (s *contentScanner) fileHasKey(path string) bool {
	data, _ := textfile.Head(os.DirFS(filepath.Dir(path)), filepath.Base(path), sourceBytes) // What cannot be read cannot be sent.
	return s.hasKey(data)
}

// isExport recognises what `chela sessions export` and `chela database backup` write, and OpenClaw's transcripts. The
// export of a shared conversation counts too, since it may be another group's.
func isExport(head []byte) bool {
	has := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	return has("# agent:") || has(`{"session":{"key":"agent:`) || has(`{"type":"session"`) ||
		has("SQLite format 3\x00") && bytes.Contains(head, []byte("CREATE TABLE conversations"))
}

// A lineSet holds the hashes of lines.
type lineSet map[uint64]struct{}

var lineSeed = maphash.MakeSeed()

// isCopy reports whether most of a text is lines of the private files. An older version is a copy too.
func (s *contentScanner) isCopy(head []byte) bool {
	if s.privateLines == nil {
		s.privateLines = lineSet{}
		for data := range s.readPrivate {
			for line := range distinctiveLines(data) {
				s.privateLines[maphash.Bytes(lineSeed, line)] = struct{}{}
			}
		}
	}
	var all, copied int
	for line := range distinctiveLines(head) {
		all += len(line)
		if _, known := s.privateLines[maphash.Bytes(lineSeed, line)]; known {
			copied += len(line)
		}
	}
	return 2*copied > all
}

// distinctiveLines leaves out short lines, headings and comments, which templates share.
func distinctiveLines(data []byte) iter.Seq[[]byte] {
	return func(yield func([]byte) bool) {
		for line := range bytes.Lines(data) {
			line = bytes.TrimSpace(line)
			if len(line) >= shortestLine && line[0] != '#' && !bytes.HasPrefix(line, []byte("<!--")) && !yield(line) {
				return
			}
		}
	}
}

func isGzip(head []byte) bool { return bytes.HasPrefix(head, []byte("\x1f\x8b")) }

func isTar(head []byte) bool {
	const magicAt = 257
	return len(head) > magicAt && bytes.HasPrefix(head[magicAt:], []byte("ustar"))
}

// isOpaqueArchive knows the formats that chela cannot look into: 7z, xz, Zstandard, bzip2, RAR and git bundles.
func isOpaqueArchive(head []byte) bool {
	magics := []string{"7z\xbc\xaf", "\xfd7zXZ", "\x28\xb5\x2f\xfd", "BZh", "Rar!\x1a", "# v2 git bundle", "# v3 git bundle"}
	return slices.ContainsFunc(magics, func(magic string) bool { return bytes.HasPrefix(head, []byte(magic)) })
}

// memberIsPrivate judges a file in an archive. It does not look into an archive inside one.
func (s *contentScanner) memberIsPrivate(name string, content io.Reader) bool {
	name = strings.TrimPrefix(path.Clean("/"+name), "/")
	if workspace.IsPrivatePath(name) || isSensitive(name) || inGitFolder("/"+name) {
		return true
	}
	head, err := readHead(content, headBytes)
	return err != nil || s.isPrivateData(head) || isGzip(head) || isTar(head) || isOpaqueArchive(head) || path.Ext(name) == ".zip"
}

func (s *contentScanner) zipIsPrivate(file io.ReaderAt, size int64) bool {
	archive, err := zip.NewReader(file, size)
	return err != nil || slices.ContainsFunc(archive.File, func(member *zip.File) bool {
		content, err := member.Open()
		if err != nil {
			return true
		}
		defer content.Close()
		return s.memberIsPrivate(member.Name, content)
	})
}

// tarIsPrivate judges a tar archive, compressed or not, or a single compressed file.
func (s *contentScanner) tarIsPrivate(stream io.Reader, compressed bool) bool {
	if compressed {
		unpacked, err := gzip.NewReader(stream)
		if err != nil {
			return true
		}
		head, err := readHead(unpacked, headBytes)
		if err != nil || !isTar(head) {
			return err != nil || s.memberIsPrivate(unpacked.Name, bytes.NewReader(head))
		}
		stream = io.MultiReader(bytes.NewReader(head), unpacked)
	}
	limited := &io.LimitedReader{R: stream, N: maxUnpackedBytes}
	archive := tar.NewReader(limited)
	for {
		member, err := archive.Next()
		if err != nil {
			return !errors.Is(err, io.EOF) || limited.N == 0
		}
		if s.memberIsPrivate(member.Name, archive) {
			return true
		}
	}
}
