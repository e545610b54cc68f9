package adapter

import (
	"bytes"
	"cmp"
	"io"
	"maps"
	"mime/multipart"
	"net/http"
	"slices"

	"github.com/chela-agent/chela/internal/base/blob"
)

// An Upload is a multipart form that ends with a file. The file is read only as the
// request is sent, whereas the services' libraries would hold the whole form in memory.
type Upload struct {
	contentType   string
	before, after []byte // the form on either side of the file's content
	file          *blob.File
}

// NewUpload returns a form of the fields that have a value, and then the file under the name fileField.
func NewUpload(fields map[string]string, fileField string, file *blob.File) Upload {
	var text bytes.Buffer // A write to it cannot fail.
	form := multipart.NewWriter(&text)
	for _, name := range slices.Sorted(maps.Keys(fields)) {
		if fields[name] != "" {
			_ = form.WriteField(name, fields[name])
		}
	}
	_, _ = form.CreateFormFile(fileField, cmp.Or(file.Name, "file"))
	start := text.Len()
	_ = form.Close()
	return Upload{form.FormDataContentType(), text.Bytes()[:start], text.Bytes()[start:], file}
}

// SetBody makes the form a request's body. Sending the request closes the file, and opens it again if HTTP/2 has to start over.
func (u Upload) SetBody(req *http.Request) error {
	body, err := u.open()
	if err != nil {
		return err
	}
	req.Body, req.GetBody = body, u.open
	req.ContentLength = int64(len(u.before)+len(u.after)) + u.file.Size
	req.Header.Set("Content-Type", u.contentType)
	return nil
}

func (u Upload) open() (io.ReadCloser, error) {
	content, err := u.file.Open()
	if err != nil {
		return nil, err
	}
	return struct {
		io.Reader
		io.Closer
	}{io.MultiReader(bytes.NewReader(u.before), content, bytes.NewReader(u.after)), content}, nil
}
