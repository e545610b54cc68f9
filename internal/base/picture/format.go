package picture

import (
	"bytes"
	"errors"
	"fmt"
	"image"
	"image/gif"
	"image/jpeg"
	"image/png"
	"io"
	"strings"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"
	"golang.org/x/image/webp"
)

// A format is a kind of picture file. The zero value stands for what is no picture.
type format struct {
	name      string
	mediaType string // empty unless providers take the format
	// signatures are the ways in which a file can begin. A question mark stands for any byte.
	signatures []string
	// The functions are nil for a format that is only named.
	decodeConfig func(io.Reader) (image.Config, error)
	decode       func(io.Reader) (image.Image, error)
	findEXIF     func(file []byte) []byte
}

var formats = []format{
	{"JPEG", "image/jpeg", []string{"\xff\xd8\xff"}, jpeg.DecodeConfig, jpeg.Decode, jpegEXIF},
	{"PNG", "image/png", []string{"\x89PNG\r\n\x1a\n"}, png.DecodeConfig, png.Decode, pngEXIF},
	{"GIF", "image/gif", []string{"GIF87a", "GIF89a"}, gif.DecodeConfig, gif.Decode, nil},
	{"WebP", "image/webp", []string{"RIFF????WEBPVP"}, webp.DecodeConfig, webp.Decode, webpEXIF},
	{"BMP", "", []string{"BM????\x00\x00\x00\x00"}, bmp.DecodeConfig, bmp.Decode, nil},
	{"TIFF", "", []string{"II*\x00", "MM\x00*"}, tiff.DecodeConfig, tiff.Decode, func(file []byte) []byte { return file }},
	{name: "HEIC", signatures: []string{"\x00???ftyphei", "\x00???ftyphev", "\x00???ftypmif1", "\x00???ftypmsf1"}},
	{name: "AVIF", signatures: []string{"\x00???ftypavi"}},
	{name: "JPEG XL", signatures: []string{"\xff\x0a", "\x00\x00\x00\x0cJXL "}},
	{name: "JPEG 2000", signatures: []string{"\x00\x00\x00\x0cjP  "}},
}

// Is reports whether a file that begins with head, of 16 bytes or more, is a picture. That includes the
// formats that [Fit] can only name in its error.
func Is(head []byte) bool { return formatOf(head).name != "" }

func formatOf(head []byte) format {
	for _, f := range formats {
		for _, signature := range f.signatures {
			if matches(head, signature) {
				return f
			}
		}
	}
	return format{}
}

func matches(head []byte, signature string) bool {
	for i := range len(signature) {
		if i == len(head) || signature[i] != '?' && signature[i] != head[i] {
			return false
		}
	}
	return true
}

// measure returns a picture's size from its header, or says why it will not be decoded.
func (f format) measure(data []byte) (image.Point, error) {
	switch {
	case f.name == "":
		return image.Point{}, errors.New("not a PNG, JPEG, GIF or WebP image")
	case f.decode == nil:
		return image.Point{}, fmt.Errorf("the picture is in the %s format, which models do not take; convert it to JPEG "+
			"(with magick, ffmpeg or sips), or have it sent as a photo and not as a file", f.name)
	}
	config, err := f.decodeConfig(bytes.NewReader(data))
	if err != nil {
		return image.Point{}, f.unreadable(err)
	}
	return image.Pt(config.Width, config.Height), checkSize(config.Width, config.Height)
}

// checkSize refuses dimensions that are not worth the memory to decode.
func checkSize(width, height int) error {
	if width <= 0 || height <= 0 || width > maxSourcePixels/height {
		return fmt.Errorf("the picture claims %d×%d pixels; it may have from one to %d million", width, height, maxSourcePixels/1_000_000)
	}
	return nil
}

// mayBeSound reports whether a decoder's error may be the decoder's own shortcoming, so that a provider could still
// read the file. Those for GIF and WebP do not tell that from damage, and the latter knows no animation.
func (f format) mayBeSound(err error) bool {
	_, unsupported := errors.AsType[jpeg.UnsupportedError](err)
	return unsupported || (f.name == "GIF" || f.name == "WebP") && !isCutShort(err)
}

// isCutShort goes by the text, as the GIF decoder does not wrap errors.
func isCutShort(err error) bool { return strings.HasSuffix(err.Error(), "EOF") }

func (f format) unreadable(err error) error {
	if isCutShort(err) {
		return fmt.Errorf("the %s picture is cut short", f.name)
	}
	return fmt.Errorf("the %s picture is damaged, or of a kind that cannot be decoded here (%w)", f.name, err)
}

func (f format) tags(data []byte) tags {
	if f.findEXIF == nil {
		return tags{orientation: upright}
	}
	return parseEXIF(f.findEXIF(data))
}
