package undo

import (
	"crypto/sha256"
	"encoding/hex"
	"errors"
	"io"
	"io/fs"
	"os"
	"path"
	"strings"
)

// A diskFile is a [File] as it is now, open for reading.
type diskFile struct {
	file *os.File // It is nil if the file is missing.
	size int64
	mode fs.FileMode
}

// errNotRegular reports that a link, a folder or a device stands where a file was.
var errNotRegular = errors.New("it is no longer a regular file, or a link now leads to it")

// openDiskFile follows no link, so that one made since a turn cannot steer its undo to another file.
func openDiskFile(root *os.Root, name string) (diskFile, error) {
	var info fs.FileInfo
	var err error
	walked := ""
	for part := range strings.SplitSeq(name, "/") {
		walked = path.Join(walked, part)
		info, err = root.Lstat(walked)
		switch {
		case errors.Is(err, fs.ErrNotExist):
			return diskFile{}, nil
		case err != nil:
			return diskFile{}, err
		case walked != name && !info.IsDir(), walked == name && !info.Mode().IsRegular():
			return diskFile{}, errNotRegular
		}
	}
	file, err := root.Open(name)
	return diskFile{file: file, size: info.Size(), mode: info.Mode().Perm()}, err
}

func (d diskFile) close() {
	if d.file != nil {
		d.file.Close()
	}
}

// section returns the bytes between two offsets. Of a missing file, only an empty section can be read.
func (d diskFile) section(from, to int64) *io.SectionReader {
	return io.NewSectionReader(d.file, from, to-from)
}

// content identifies the file from an offset on.
func (d diskFile) content(offset int64) (Content, error) {
	if d.file == nil {
		return Content{}, nil
	}
	return identify(d.section(offset, d.size))
}

// holds reports whether the file has some content from an offset on. It reads the file only if the size agrees.
func (d diskFile) holds(offset int64, want Content) bool {
	if want.Exists && d.size != offset+want.Size {
		return false
	}
	got, err := d.content(offset)
	return err == nil && got == want
}

func identify(r io.Reader) (Content, error) {
	hash := sha256.New()
	size, err := io.Copy(hash, r)
	return Content{Exists: true, Size: size, Sum: hex.EncodeToString(hash.Sum(nil))}, err
}
