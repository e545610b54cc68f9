package store

import (
	"errors"
	"io/fs"
	"strings"

	"github.com/chela-agent/chela/internal/base/blob"
	"github.com/chela-agent/chela/llm"
)

// missingImage takes the place of a picture whose blob is gone, so that the conversation can go on and says what it lacks.
const missingImage = "[an image is missing from the state folder]"

// SaveImages returns pictures in the form for a row of the inbox, and the change that stores their
// content. Apply it together with the change that adds the row; they are kept while that is open.
func (bs Blobs) SaveImages(images []llm.Image) ([]llm.Image, Change) {
	return bs.saveImages(images, 0, 0)
}

func (bs Blobs) saveImages(images []llm.Image, conversation, seq int64) ([]llm.Image, Change) {
	var stored []llm.Image
	var changes []Change
	for _, image := range images {
		id := blob.Sum(image.Data)
		stored = append(stored, llm.Image{MediaType: image.MediaType, Blob: string(id)})
		changes = append(changes, blobRef{blob: id, conversation: conversation, seq: seq}.insert, func(*txn) error {
			return bs.dir().Put(id, image.Data)
		})
	}
	return stored, All(changes...)
}

// LoadImages returns a stored message with the content of its pictures.
func (bs Blobs) LoadImages(m llm.Message) (llm.Message, error) {
	stored := m.Images
	m.Images = nil
	for _, image := range stored {
		if image.Blob == "" { // Under schema 5, the content was in the row.
			m.Images = append(m.Images, image)
			continue
		}
		data, err := bs.dir().Read(blob.ID(image.Blob))
		switch {
		case errors.Is(err, fs.ErrNotExist):
			m.Text = strings.TrimPrefix(m.Text+"\n"+missingImage, "\n")
		case err != nil:
			return m, err
		default:
			m.Images = append(m.Images, llm.Image{MediaType: image.MediaType, Data: data})
		}
	}
	return m, nil
}
