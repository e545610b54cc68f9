package fileaccess

import (
	"archive/tar"
	"archive/zip"
	"bytes"
	"compress/gzip"
	"errors"
	"hash/maphash"
	"io"
	"io/fs"
	"iter"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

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

// hasPrivateContent reports whether the file at a path, whatever its name, is a copy of a private
// file, holds a key, or is an export or archive that may hold either. So is one that cannot be read.
func (r *Rules) hasPrivateContent(path string) bool {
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
	case err != nil || r.isPrivateData(head):
		return true
	case bytes.HasPrefix(head, []byte("PK\x03\x04")):
		return r.zipIsPrivate(file, info.Size())
	case isGzip(head) || isTar(head):
		return r.tarIsPrivate(io.MultiReader(bytes.NewReader(head), file), isGzip(head))
	}
	return isOpaqueArchive(head)
}

func readHead(from io.Reader, limit int64) ([]byte, error) {
	return io.ReadAll(io.LimitReader(from, limit))
}

// isPrivateData judges the start of a file.
func (r *Rules) isPrivateData(head []byte) bool {
	return r.hasKey(head) || isExport(head) || r.isCopy(head)
}

func (r *Rules) hasKey(data []byte) bool {
	text := string(data)
	return strings.Contains(text, "PRIVATE KEY-----\n") || r.Mask != nil && r.Mask(text) != text
}

func (r *Rules) holdsKey(path string) bool {
	data, _ := readRegular(os.DirFS(filepath.Dir(path)), filepath.Base(path)) // what cannot be read cannot be sent
	return r.hasKey(data)
}

// readRegular returns the start of a file, or nothing for a pipe or the like.
func readRegular(fsys fs.FS, name string) ([]byte, error) {
	if info, err := fs.Stat(fsys, name); err != nil || !info.Mode().IsRegular() {
		return nil, err
	}
	file, err := fsys.Open(name)
	if err != nil {
		return nil, err
	}
	defer file.Close()
	return readHead(file, sourceBytes)
}

// isExport knows what `chela sessions export` and `chela database backup` write, and OpenClaw's transcripts.
// That of a shared conversation counts too, since it may be another group's.
func isExport(head []byte) bool {
	has := func(prefix string) bool { return bytes.HasPrefix(head, []byte(prefix)) }
	return has("# agent:") || has(`{"session":{"key":"agent:`) || has(`{"type":"session"`) ||
		has("SQLite format 3\x00") && bytes.Contains(head, []byte("CREATE TABLE conversations"))
}

// A lineSet holds the hashes of lines.
type lineSet map[uint64]struct{}

var lineSeed = maphash.MakeSeed()

// isCopy reports whether most of a text is lines of the private files. An older version is a copy too.
func (r *Rules) isCopy(head []byte) bool {
	if r.judged.privateLines == nil {
		r.judged.privateLines = lineSet{}
		fsys := r.FS()
		for _, name := range r.Private().Paths() {
			data, _ := readRegular(fsys, name) // what cannot be read has no known copy
			for line := range tellingLines(data) {
				r.judged.privateLines[maphash.Bytes(lineSeed, line)] = struct{}{}
			}
		}
	}
	var all, copied int
	for line := range tellingLines(head) {
		all += len(line)
		if _, known := r.judged.privateLines[maphash.Bytes(lineSeed, line)]; known {
			copied += len(line)
		}
	}
	return 2*copied > all
}

// tellingLines leaves out short lines, headings and comments, which templates share.
func tellingLines(data []byte) iter.Seq[[]byte] {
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
func (r *Rules) memberIsPrivate(name string, content io.Reader) bool {
	name = strings.TrimPrefix(path.Clean("/"+name), "/")
	if workspace.IsPrivatePath(name) || isSensitive(name) || inGitFolder("/"+name) {
		return true
	}
	head, err := readHead(content, headBytes)
	return err != nil || r.isPrivateData(head) || isGzip(head) || isTar(head) || isOpaqueArchive(head) || path.Ext(name) == ".zip"
}

func (r *Rules) zipIsPrivate(file io.ReaderAt, size int64) bool {
	archive, err := zip.NewReader(file, size)
	return err != nil || slices.ContainsFunc(archive.File, func(member *zip.File) bool {
		content, err := member.Open()
		if err != nil {
			return true
		}
		defer content.Close()
		return r.memberIsPrivate(member.Name, content)
	})
}

// tarIsPrivate also judges a single file that is compressed.
func (r *Rules) tarIsPrivate(stream io.Reader, compressed bool) bool {
	if compressed {
		unpacked, err := gzip.NewReader(stream)
		if err != nil {
			return true
		}
		head, err := readHead(unpacked, headBytes)
		if err != nil || !isTar(head) {
			return err != nil || r.memberIsPrivate(unpacked.Name, bytes.NewReader(head))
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
		if r.memberIsPrivate(member.Name, archive) {
			return true
		}
	}
}
