// Package picture prepares pictures for a model: upright, within every provider's limits, and no larger than
// providers would scale them to anyway. A picture too long to stay legible at that size is cut into parts.
package picture

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"image"
	"image/jpeg"
	"image/png"
	"io"
	"math"
	"time"

	"github.com/chela-agent/chela/internal/base/worker"
	"github.com/chela-agent/chela/llm"
)

// MaxBytes is the size of the largest file that [Fit] takes.
const MaxBytes = 64 << 20

const (
	// maxSourcePixels admits the photos of a 108-megapixel camera.
	maxSourcePixels = 110_000_000
	// maxSentBytes keeps twenty pictures, in base64, within the 32 MB of an Anthropic request.
	maxSentBytes = 1 << 20
	jpegQuality  = 85
)

// Fitted is a picture as a model gets it.
type Fitted struct {
	// Images holds the picture or, in order, up to [MaxParts] parts of a long one.
	Images []llm.Image
	// Note, if not empty, is a line that the model needs beside the images to make sense of them.
	Note string
}

// Parts asks for some of a long picture's parts. The zero value asks for as many as are sent at once, from the start.
type Parts struct {
	First     int // counted from 1
	MaxTokens int // One part is given in any case.
}

var job = worker.Job[Parts, Fitted]{Name: "picture", Timeout: 30 * time.Second, Run: fit}

func init() { job.ServeIfChild() }

// Fit prepares the picture in data. One that needs no change keeps its bytes. Decoding happens in a child process.
func Fit(ctx context.Context, data []byte) (Fitted, error) {
	return FitFile(ctx, io.NewSectionReader(bytes.NewReader(data), 0, int64(len(data))), Parts{})
}

// FitFile is [Fit] for a file, and gives those parts of a long picture that are asked for.
func FitFile(ctx context.Context, file *io.SectionReader, parts Parts) (Fitted, error) {
	if file.Size() > MaxBytes {
		return Fitted{}, fmt.Errorf("the picture has %d MiB, over the limit of %d", file.Size()>>20, MaxBytes>>20)
	}
	return job.Call(ctx, file, parts)
}

func fit(data []byte, parts Parts) (Fitted, error) {
	format := formatOf(data)
	size, err := format.measure(data)
	if err != nil {
		return Fitted{}, err
	}
	tags := format.tags(data)
	isReady := format.mediaType != "" && tags.orientation == upright && len(data) <= maxSentBytes && layOut(size) == layout{size, 1}
	decoded, err := format.decode(bytes.NewReader(data))
	switch {
	case isReady && (err == nil || format.mayBeSound(err)):
		return Fitted{Images: []llm.Image{{MediaType: format.mediaType, Data: data}}}, nil
	case err != nil:
		return Fitted{}, format.unreadable(err)
	}
	fitted, err := render(decoded, tags.orientation, format.name != "JPEG", parts)
	if tags.morePages && format.name == "TIFF" {
		fitted.Note += "[only the first page of this TIFF file is shown; tiff2pdf makes a PDF of them all]"
	}
	return fitted, err
}

// FitDecoded is [Fit] for a picture that is decoded already, and works in this process.
func FitDecoded(source image.Image) (Fitted, error) { return render(source, upright, false, Parts{}) }

// render scales, turns, cuts and encodes. With preferPNG, a part is a PNG if that is small enough, as a screenshot's is.
func render(source image.Image, turn orientation, preferPNG bool, parts Parts) (Fitted, error) {
	if source.Bounds().Empty() {
		return Fitted{}, errors.New("the picture is empty")
	}
	plan := layOut(turn.size(source.Bounds().Size()))
	firstPart := max(parts.First, 1)
	if plan.parts == 1 {
		firstPart = 1
	} else if firstPart > plan.parts {
		return Fitted{}, fmt.Errorf("offset %d is past the picture's last part, %d", firstPart, plan.parts)
	}
	whole := turn.apply(shrink(source, turn.size(plan.size)))
	count := min(max(cmp.Or(parts.MaxTokens, math.MaxInt)/Tokens, 1), MaxParts)
	lastPart := min(firstPart+count-1, plan.parts)
	fitted := Fitted{Note: plan.describe(firstPart, lastPart)}
	for part := firstPart; part <= lastPart; part++ {
		encoded, err := encode(whole.SubImage(plan.bounds(part)), preferPNG)
		if err != nil {
			return Fitted{}, err
		}
		fitted.Images = append(fitted.Images, encoded)
	}
	return fitted, nil
}

func encode(part image.Image, preferPNG bool) (llm.Image, error) {
	var out bytes.Buffer
	if preferPNG {
		if err := png.Encode(&out, part); err != nil || out.Len() <= maxSentBytes/2 {
			return llm.Image{MediaType: "image/png", Data: out.Bytes()}, err
		}
	}
	for quality := jpegQuality; ; quality /= 2 { // Only noise needs a second round.
		out.Reset()
		if err := jpeg.Encode(&out, part, &jpeg.Options{Quality: quality}); err != nil || out.Len() <= maxSentBytes {
			return llm.Image{MediaType: "image/jpeg", Data: out.Bytes()}, err
		}
	}
}
