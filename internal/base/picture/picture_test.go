package picture

import (
	"bytes"
	"encoding/binary"
	"hash/crc32"
	"image"
	"image/color"
	"image/draw"
	"image/jpeg"
	"image/png"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"golang.org/x/image/bmp"
	"golang.org/x/image/tiff"

	"github.com/chela-agent/chela/internal/base/picture/picturetest"
)

// marked returns a white picture whose top left quarter is black.
func marked(width, height int) *image.Gray {
	m := image.NewGray(image.Rect(0, 0, width, height))
	draw.Draw(m, m.Rect, image.White, image.Point{}, draw.Src)
	draw.Draw(m, image.Rect(0, 0, width/2, height/2), image.Black, image.Point{}, draw.Src)
	return m
}

func asPNG(m image.Image) []byte {
	var out bytes.Buffer
	_ = png.Encode(&out, m)
	return out.Bytes()
}

func asJPEG(m image.Image) []byte {
	var out bytes.Buffer
	_ = jpeg.Encode(&out, m, &jpeg.Options{Quality: 100})
	return out.Bytes()
}

func exif(o orientation) []byte {
	return []byte("MM\x00*\x00\x00\x00\x08\x00\x01\x01\x12\x00\x03\x00\x00\x00\x01\x00" + string(rune(o)) + "\x00\x00\x00\x00\x00\x00")
}

func turnedJPEG(m image.Image, o orientation) []byte {
	file, segment := asJPEG(m), append([]byte(exifPrefix), exif(o)...)
	return slices.Concat(file[:2], []byte{0xff, 0xe1, 0, byte(len(segment) + 2)}, segment, file[2:])
}

func chunk(kind string, data []byte) []byte {
	body := append([]byte(kind), data...)
	return binary.BigEndian.AppendUint32(append(binary.BigEndian.AppendUint32(nil, uint32(len(data))), body...), crc32.ChecksumIEEE(body))
}

func decodeAll(t *testing.T, data []byte, firstPart int) (parts []image.Image, note string) {
	t.Helper()
	fitted, err := fit(data, Parts{First: firstPart})
	if err != nil {
		t.Fatal(err)
	}
	for _, each := range fitted.Images {
		part, name, err := image.Decode(bytes.NewReader(each.Data))
		if err != nil || "image/"+name != each.MediaType || len(each.Data) > maxSentBytes {
			t.Fatalf("%d bytes of %s decode as %s: %v", len(each.Data), each.MediaType, name, err)
		}
		parts = append(parts, part)
	}
	return parts, fitted.Note
}

func gray(m image.Image, x, y int) uint8 { return color.GrayModel.Convert(m.At(x, y)).(color.Gray).Y }

func TestAPictureThatFitsKeepsItsBytes(t *testing.T) {
	for _, data := range [][]byte{[]byte(picturetest.Dot), asPNG(marked(80, 60)), turnedJPEG(marked(80, 60), upright)} {
		fitted, err := Fit(t.Context(), data)
		if err != nil || len(fitted.Images) != 1 || !bytes.Equal(fitted.Images[0].Data, data) || fitted.Note != "" {
			t.Errorf("%.6q: got %d images, %q, %v", data, len(fitted.Images), fitted.Note, err)
		}
	}
}

func TestEveryOrientationIsTurnedUpright(t *testing.T) {
	const afterHeader = 33
	wide, tall, plain := image.Pt(64, 32), image.Pt(32, 64), asPNG(marked(64, 32))
	for o, want := range map[orientation]struct{ size, mark image.Point }{
		2: {wide, image.Pt(60, 4)}, 3: {wide, image.Pt(60, 28)}, 4: {wide, image.Pt(4, 28)},
		5: {tall, image.Pt(4, 4)}, 6: {tall, image.Pt(28, 4)}, 7: {tall, image.Pt(28, 60)}, 8: {tall, image.Pt(4, 60)},
	} {
		turnedPNG := slices.Concat(plain[:afterHeader], chunk("eXIf", exif(o)), plain[afterHeader:])
		for _, data := range [][]byte{turnedJPEG(marked(64, 32), o), turnedPNG} {
			parts, _ := decodeAll(t, data, 1)
			if got := parts[0]; got.Bounds().Size() != want.size || gray(got, want.mark.X, want.mark.Y) > 20 {
				t.Errorf("%.4q, orientation %d: the size is %v, or the mark is not at %v", data, o, got.Bounds().Size(), want.mark)
			}
		}
	}
}

func TestAHeavyPhotoIsScaled(t *testing.T) {
	noise := image.NewGray(image.Rect(0, 0, 2400, 1800))
	_, _ = rand.NewChaCha8([32]byte{}).Read(noise.Pix)
	parts, note := decodeAll(t, asJPEG(noise), 1)
	if len(parts) != 1 || parts[0].Bounds().Size() != image.Pt(1264, 948) || note != "" {
		t.Errorf("got %d parts of %v, and %q", len(parts), parts[0].Bounds(), note)
	}
}

func TestALongScreenshotIsCutAndStaysWide(t *testing.T) {
	parts, note := decodeAll(t, asPNG(marked(1280, 9000)), 1)
	if note != "[one long picture, in 7 overlapping parts from top to bottom]" || len(parts) != 7 {
		t.Fatalf("got %d parts, and %q", len(parts), note)
	}
	if parts[0].Bounds().Dx() != 1024 || gray(parts[0], 9, 9) != 0 || gray(parts[6], 9, 9) != 255 {
		t.Errorf("the first part is %v, or the parts are out of order", parts[0].Bounds())
	}
}

func TestAVeryLongPictureIsPaged(t *testing.T) {
	const want = "parts 1-8 of 10, from left to right; for the rest, read its file with offset 9]"
	data := asPNG(marked(15000, 20))
	parts, note := decodeAll(t, data, 1)
	if len(parts) != MaxParts || !strings.HasSuffix(note, want) {
		t.Errorf("got %d parts, and %q", len(parts), note)
	}
	if parts, note = decodeAll(t, data, 9); len(parts) != 2 || strings.Contains(note, "rest") {
		t.Errorf("got %d parts, and %q", len(parts), note)
	}
	if fitted, err := fit(data, Parts{MaxTokens: 2*Tokens + 1}); len(fitted.Images) != 2 || !strings.HasSuffix(fitted.Note, "offset 3]") {
		t.Errorf("with little room, got %d parts, %q, %v", len(fitted.Images), fitted.Note, err)
	}
}

func TestPartsAreWithinTheLimitsAndCoverThePicture(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 5000 {
		size := image.Pt(1+random.IntN(1<<random.IntN(16)), 1+random.IntN(1<<random.IntN(16)))
		plan := layOut(size)
		var covered image.Rectangle
		for part := 1; part <= plan.parts; part++ {
			b := plan.bounds(part)
			if b.Empty() || max(b.Dx(), b.Dy()) > maxSide || b.Dx()*b.Dy() > maxPixels || part > 1 && !b.Overlaps(covered) {
				t.Fatalf("%v: part %d is %v", size, part, b)
			}
			covered = covered.Union(b)
		}
		if covered.Size() != plan.size || plan.size.X > size.X || plan.size.Y > size.Y {
			t.Fatalf("%v: scaled to %v, of which %v is covered", size, plan.size, covered)
		}
	}
}

func TestShrinkingAveragesOverWhite(t *testing.T) {
	m := image.NewNRGBA(image.Rect(0, 0, 3, 1))
	m.Set(0, 0, color.Black)
	m.Set(2, 0, color.Black)
	if got := shrink(m, image.Pt(2, 1)).Pix; !bytes.Equal(got, []byte{85, 85, 85, 255, 85, 85, 85, 255}) {
		t.Errorf("got %v", got)
	}
}

func TestBMPAndTIFFAreConverted(t *testing.T) {
	var asBMP, asTIFF bytes.Buffer
	_ = bmp.Encode(&asBMP, marked(8, 8))
	_ = tiff.Encode(&asTIFF, marked(8, 8), nil)
	for _, data := range [][]byte{asBMP.Bytes(), asTIFF.Bytes()} {
		if fitted, err := fit(data, Parts{}); err != nil || fitted.Images[0].MediaType != "image/png" || fitted.Note != "" {
			t.Errorf("%.2q: got %q, %v", data, fitted.Note, err)
		}
	}
}

func TestRefusals(t *testing.T) {
	huge := "\x89PNG\r\n\x1a\n" + string(chunk("IHDR", []byte("\x00\x01\x00\x00\x00\x01\x00\x00\x08\x00\x00\x00\x00")))
	for data, want := range map[string]string{
		"BMW prices, in euros":                 "not a PNG, JPEG, GIF or WebP image",
		"\x00\x00\x00\x18ftypheic\x00\x00\x00": "in the HEIC format",
		"GIF89a":                               "the GIF picture is cut short",
		picturetest.Dot[:25]:                   "the GIF picture is cut short",
		string(asPNG(marked(80, 60))[:60]):     "the PNG picture is",
		huge:                                   "claims 65536×65536 pixels",
	} {
		if _, err := Fit(t.Context(), []byte(data)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%.20q: got %v, want %q", data, err, want)
		}
	}
}

func FuzzEXIF(f *testing.F) {
	f.Add(turnedJPEG(marked(1, 1), turnRight))
	f.Add(append([]byte("\x89PNG\r\n\x1a\n"), chunk("eXIf", exif(turnLeft))...))
	f.Add(append([]byte("RIFF....WEBPVP8X\x00\x00\x00\x00EXIF\x1a\x00\x00\x00"), exif(turnOver)...))
	f.Fuzz(func(t *testing.T, data []byte) {
		if o := formatOf(data).tags(data).orientation; o < upright || o > turnLeft {
			t.Errorf("got orientation %d", o)
		}
	})
}
