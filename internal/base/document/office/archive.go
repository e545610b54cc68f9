package office

import (
	"archive/zip"
	"errors"
	"io"
	"net/url"
	"path"
	"strings"
)

// maxUnpacked bounds all that is unpacked of one file. A sheet of a million rows and five columns is within it.
const maxUnpacked = 300 << 20

var (
	errExpands = errors.New("the document expands to more than can be held in memory")
	errDamaged = errors.New("the document is damaged; ask for another copy")
)

// An archive is an open document. It keeps the first error, and then gives empty parts, so that readers need not check each step.
type archive struct {
	files    map[string]*zip.File
	unpacked uint64
	err      error
}

func newArchive(zipped *zip.Reader) *archive {
	a := &archive{files: map[string]*zip.File{}}
	for _, file := range zipped.File {
		a.files[canonical(file.Name)] = file
	}
	return a
}

// canonical allows for the spellings of a part's name that Office takes.
func canonical(name string) string {
	return strings.ToLower(strings.TrimPrefix(strings.ReplaceAll(name, `\`, "/"), "/"))
}

func (a *archive) fail(err error) {
	if a.err == nil {
		a.err = err
	}
}

func (a *archive) has(name string) bool { return a.files[canonical(name)] != nil }

// require is for a part without which the document would seem to say less than it does.
func (a *archive) require(name string) string {
	if !a.has(name) {
		a.fail(errDamaged)
	}
	return name
}

// bytes returns a part, or nothing if there is none.
func (a *archive) bytes(name string) []byte {
	const encryptedFlag = 1
	file := a.files[canonical(name)]
	switch {
	case file == nil || a.err != nil:
		return nil
	case file.Flags&encryptedFlag != 0:
		a.fail(errEncrypted)
		return nil
	case file.UncompressedSize64 > maxUnpacked-a.unpacked:
		a.fail(errExpands)
		return nil
	}
	a.unpacked += file.UncompressedSize64
	data, err := unpack(file)
	if err != nil {
		a.fail(errDamaged)
		return nil
	}
	return data
}

func unpack(file *zip.File) ([]byte, error) {
	reader, err := file.Open()
	if err != nil {
		return nil, err
	}
	defer reader.Close()
	data := make([]byte, file.UncompressedSize64)
	if _, err := io.ReadFull(reader, data); err != nil {
		return nil, err
	}
	_, err = io.Copy(io.Discard, reader) // At the end, the reader checks the size and the checksum.
	return data, err
}

// tree returns a part's root element.
func (a *archive) tree(name string) *node { return a.parse(a.bytes(name)) }

func (a *archive) parse(data []byte) *node {
	root, err := parseXML(data)
	if err != nil {
		a.fail(err)
	}
	return root
}

// A relation points from one part to another, or to an address.
type relation struct{ id, kind, target string }

type relations []relation

// relations returns those of a part or, for "", those of the whole package.
func (a *archive) relations(part string) (all relations) {
	dir, file := path.Split(part)
	for _, n := range a.tree(dir + "_rels/" + file + ".rels").children {
		target := n.attr("Target")
		if n.attr("TargetMode") != "External" {
			if unescaped, err := url.PathUnescape(target); err == nil {
				target = unescaped
			}
			if !strings.HasPrefix(target, "/") {
				target = path.Join(dir, target)
			}
		}
		all = append(all, relation{n.attr("Id"), path.Base(n.attr("Type")), target})
	}
	return all
}

func (all relations) ofType(kind string) string {
	for _, r := range all {
		if r.kind == kind {
			return r.target
		}
	}
	return ""
}

func (all relations) withID(id string) string {
	for _, r := range all {
		if r.id == id {
			return r.target
		}
	}
	return ""
}
