package tool

import (
	"errors"
	"fmt"
	"net/http"

	"github.com/chela-agent/chela/llm"
)

// MaxImageBytes is what fits in Anthropic's 5 MiB once encoded.
const MaxImageBytes = 5 << 20 * 3 / 4

// NewImage checks that data is a picture that providers take.
func NewImage(data []byte) (llm.Image, error) {
	mediaType := ImageType(data)
	if mediaType == "" {
		return llm.Image{}, errors.New("not a PNG, JPEG, GIF or WebP image")
	}
	if err := CheckImageSize(int64(len(data))); err != nil {
		return llm.Image{}, err
	}
	return llm.Image{MediaType: mediaType, Data: data}, nil
}

// CheckImageSize fails for an image of more than [MaxImageBytes].
func CheckImageSize(size int64) error {
	if size > MaxImageBytes {
		return fmt.Errorf("the image has %d KiB, over the limit of %d; scale it down", size>>10, MaxImageBytes>>10)
	}
	return nil
}

// ImageType returns the media type of an image that providers accept, from its first bytes, or "".
func ImageType(data []byte) string {
	switch mediaType := http.DetectContentType(data); mediaType {
	case "image/png", "image/jpeg", "image/gif", "image/webp":
		return mediaType
	}
	return ""
}
