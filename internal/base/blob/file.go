package blob

import "io"

// A File is a named blob that is to be sent. Its JSON form is stored.
type File struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
	Blob ID     `json:"blob,omitempty"`
	// Inline holds the content, in place of Blob, in rows that were queued under schema 5.
	Inline []byte `json:"data,omitempty"`
	// Open returns the content from its start, at each call. The gateway sets it before sending.
	Open func() (io.ReadCloser, error) `json:"-"`
}
