// Package documenttest builds documents for tests.
package documenttest

import (
	"archive/zip"
	"bytes"
	"crypto/md5"
	"crypto/rc4"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
)

// Scan is the content of a page that is one picture, of which the top left quarter is black.
const Scan = "q 612 0 0 792 0 0 cm BI /W 2 /H 2 /BPC 8 /CS /G /F /AHx ID 00ffffff> EI Q\n"

// Text returns the content that shows text in 10-point Helvetica, x points from the left of a page and y from its top.
func Text(x, y int, text string) string {
	return fmt.Sprintf("BT /F1 10 Tf %d %d Td (%s) Tj ET\n", x, 792-y, text)
}

// A PDF describes a file. Besides /F1 its pages have /F2, a Chinese font that is not embedded.
type PDF struct {
	Pages []string // their content streams
	// PageKeys and StreamKeys are added to the dictionary of each page, and of its content.
	PageKeys, StreamKeys string
	// Annotations are those of the first page, and the fields of the form.
	Annotations []string
	Password    string
}

// Bytes returns the file.
func (p PDF) Bytes() []byte {
	objects := []string{"", "", "<</Type/Font/Subtype/Type1/BaseFont/Helvetica/Encoding/WinAnsiEncoding>>",
		"<</Type/Font/Subtype/Type0/BaseFont/STSong-Light/Encoding/UniGB-UCS2-H/DescendantFonts[<</Type/Font/Subtype/CIDFontType0" +
			"/BaseFont/STSong-Light/CIDSystemInfo<</Registry(Adobe)/Ordering(GB1)/Supplement 2>>>>]>>"}
	add := func(object string) string {
		objects = append(objects, object)
		return fmt.Sprintf("%d 0 R ", len(objects))
	}
	var fields, kids strings.Builder
	for _, annotation := range p.Annotations {
		fields.WriteString(add(annotation))
	}
	key, trailer := encryption(p.Password)
	annotations := fields.String()
	for _, stream := range p.Pages {
		if key != nil {
			objectKey := md5.Sum(append(key[:5:5], byte(len(objects)+1), 0, 0, 0, 0))
			stream = encrypt(objectKey[:10], stream)
		}
		contents := add(fmt.Sprintf("<</Length %d%s>>\nstream\n%s\nendstream", len(stream), p.StreamKeys, stream))
		kids.WriteString(add(fmt.Sprintf("<</Type/Page/Parent 2 0 R/MediaBox[0 0 612 792]/Resources<</Font<</F1 3 0 R/F2 4 0 R>>>>"+
			"/Contents %s/Annots[%s]%s>>", contents, annotations, p.PageKeys)))
		annotations = ""
	}
	objects[0] = fmt.Sprintf("<</Type/Catalog/Pages 2 0 R/AcroForm<</Fields[%s]>>>>", &fields)
	objects[1] = fmt.Sprintf("<</Type/Pages/Count %d/Kids[%s]>>", len(p.Pages), &kids)

	file, table := bytes.NewBufferString("%PDF-1.4\n"), bytes.NewBufferString("0000000000 65535 f \n")
	for i, object := range objects {
		fmt.Fprintf(table, "%010d 00000 n \n", file.Len())
		fmt.Fprintf(file, "%d 0 obj\n%s\nendobj\n", i+1, object)
	}
	fmt.Fprintf(file, "xref\n0 %d\n%strailer\n<</Size %[1]d/Root 1 0 R%[3]s>>\nstartxref\n%d\n%%%%EOF\n",
		len(objects)+1, table, trailer, file.Len())
	return file.Bytes()
}

// encryption returns the key and the trailer's entries for revision 2 of the standard security handler.
func encryption(password string) (key []byte, trailer string) {
	if password == "" {
		return nil, ""
	}
	const padding = "\x28\xbf\x4e\x5e\x4e\x75\x8a\x41\x64\x00\x4e\x56\xff\xfa\x01\x08" +
		"\x2e\x2e\x00\xb6\xd0\x68\x3e\x80\x2f\x0c\xa9\xfe\x64\x53\x69\x7a"
	owner := strings.Repeat("o", 32)
	sum := md5.Sum([]byte((password + padding)[:32] + owner + "\xfc\xff\xff\xff" + "id"))
	return sum[:5], fmt.Sprintf("/ID[(id)(id)]/Encrypt<</Filter/Standard/V 1/R 2/P -4/O(%s)/U<%x>>>", owner, encrypt(sum[:5], padding))
}

func encrypt(key []byte, text string) string {
	cipher, _ := rc4.NewCipher(key) // The key's length is valid.
	data := []byte(text)
	cipher.XORKeyStream(data, data)
	return string(data)
}

// Zip returns an archive of the files.
func Zip(files map[string]string) []byte {
	var archive bytes.Buffer
	writer := zip.NewWriter(&archive)
	for _, name := range slices.Sorted(maps.Keys(files)) {
		file, _ := writer.Create(name) // Writing to memory does not fail.
		_, _ = io.WriteString(file, files[name])
	}
	_ = writer.Close()
	return archive.Bytes()
}

// Word returns a Word file with the paragraphs.
func Word(paragraphs ...string) []byte {
	return Zip(map[string]string{
		"_rels/.rels": `<Relationships><Relationship Id="r" Type="/officeDocument" Target="word/document.xml"/></Relationships>`,
		"word/document.xml": "<w:document><w:body><w:p><w:r><w:t>" + strings.Join(paragraphs, "</w:t></w:r></w:p><w:p><w:r><w:t>") +
			"</w:t></w:r></w:p></w:body></w:document>",
	})
}
