// Package office reads the text of Word, Excel and PowerPoint files (Office Open XML) and of their OpenDocument
// counterparts, as Markdown. All are zip archives of XML.
package office

import (
	"archive/zip"
	"bytes"
	"errors"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/base/document/content"
)

const (
	zipSignature = "PK\x03\x04"
	// compoundSignature starts the formats of Office before 2007, and any Office file that is encrypted.
	compoundSignature = "\xd0\xcf\x11\xe0\xa1\xb1\x1a\xe1"
)

// Is reports whether a file begins as those do that [Open] reads, or can name in its error.
func Is(head []byte) bool {
	return bytes.HasPrefix(head, []byte(zipSignature)) || bytes.HasPrefix(head, []byte(compoundSignature))
}

// Open opens a document of any of the formats.
func Open(data []byte) (content.Document, error) {
	if bytes.HasPrefix(data, []byte(compoundSignature)) {
		return content.Document{}, explainCompound(data)
	}
	zipped, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return content.Document{}, errors.New("the file is damaged or cut short; ask for another copy")
	}
	a := newArchive(zipped)
	doc := a.open()
	return doc, a.err
}

func (a *archive) open() content.Document {
	main := a.relations("").ofType("officeDocument")
	switch {
	case a.has("mimetype") && a.has("content.xml"):
		return openDocument(a)
	case strings.HasSuffix(main, ".bin"):
		a.fail(cannotRead("a binary Excel workbook (.xlsb)", "xlsx"))
	case main != "":
		switch root := a.tree(main); root.name {
		case "document":
			return openWord(a, main, root)
		case "workbook":
			return openWorkbook(a, main, root)
		case "presentation":
			return openPresentation(a, main, root)
		}
	}
	a.fail(errors.New("it is a zip archive, and no Word, Excel, PowerPoint or OpenDocument file; unzip it with a command"))
	return content.Document{}
}

// explainCompound tells the kinds of compound file apart by the names of their streams, which are in UTF-16.
func explainCompound(data []byte) error {
	has := func(stream string) bool {
		return bytes.Contains(data, []byte(strings.Join(strings.Split(stream, ""), "\x00")+"\x00\x00\x00"))
	}
	switch {
	case has("EncryptedPackage"):
		return errEncrypted
	case has("__properties_version1.0"):
		return errors.New("it is an Outlook message (.msg), which cannot be read here; ask for it as .eml or PDF")
	case has("PowerPoint Document"):
		return cannotRead("a PowerPoint 97-2003 file (.ppt)", "pptx")
	case has("WordDocument"):
		return cannotRead("a Word 97-2003 file (.doc)", "docx")
	case has("Workbook"), has("Book"):
		return cannotRead("an Excel 97-2003 file (.xls)", "xlsx")
	}
	return cannotRead("in a format of Microsoft Office before 2007", "pdf")
}

var errEncrypted = errors.New("the document is encrypted; ask for a copy that is saved without a password")

func cannotRead(what, extension string) error {
	return fmt.Errorf("it is %s, which cannot be read here; convert it with `soffice --headless --convert-to %s FILE` "+
		"if LibreOffice is installed, or else ask for it as .%[2]s", what, extension)
}
