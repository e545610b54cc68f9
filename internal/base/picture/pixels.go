package picture

import (
	"image"
	"image/draw"
)

// An orientation says how stored pixels must be turned to be upright, by EXIF's numbers from 1 to 8.
type orientation int

// The orientations that involve no mirror.
const (
	upright   orientation = 1
	turnOver  orientation = 3
	turnRight orientation = 6
	turnLeft  orientation = 8
)

func (o orientation) swapsAxes() bool { return o >= 5 }

// size returns a size as it is after turning, or was before.
func (o orientation) size(size image.Point) image.Point {
	if o.swapsAxes() {
		return image.Pt(size.Y, size.X)
	}
	return size
}

func (o orientation) apply(source *image.RGBA) *image.RGBA {
	if o == upright {
		return source
	}
	size := o.size(source.Rect.Size())
	mirrorsX := o == 2 || o == turnOver || o == turnRight || o == 7
	mirrorsY := o == turnOver || o == 4 || o == 7 || o == turnLeft
	turned := image.NewRGBA(image.Rectangle{Max: size})
	for y := range source.Rect.Dy() {
		for x := range source.Rect.Dx() {
			to := o.size(image.Pt(x, y))
			if mirrorsX {
				to.X = size.X - 1 - to.X
			}
			if mirrorsY {
				to.Y = size.Y - 1 - to.Y
			}
			turned.SetRGBA(to.X, to.Y, source.RGBAAt(x, y))
		}
	}
	return turned
}

// shrink scales a picture down to size, on white. Each new pixel is the mean of the area that it covers, which keeps
// thin strokes. It works row by row, where the scalers of x/image/draw would hold over 100 MB for a phone's photo.
func shrink(source image.Image, size image.Point) *image.RGBA {
	from := source.Bounds()
	shrunk := image.NewRGBA(image.Rectangle{Max: size})
	row := image.NewRGBA(image.Rect(0, 0, from.Dx(), 1))
	narrowed, sums := make([]float32, 4*size.X), make([]float32, 4*size.X)
	columns := make([]share, from.Dx())
	for x := range columns {
		columns[x] = shareOf(x, from.Dx(), size.X)
	}
	for y := range from.Dy() {
		draw.Draw(row, row.Rect, source, from.Min.Add(image.Pt(0, y)), draw.Src)
		narrow(narrowed, row.Pix, columns)
		s := shareOf(y, from.Dy(), size.Y)
		for i, value := range narrowed {
			sums[i] += value * s.weight
		}
		if !s.completes {
			continue
		}
		out := shrunk.Pix[s.target*shrunk.Stride:]
		for i, sum := range sums {
			out[i] = uint8(min(sum+0.5, 255))
			sums[i] = narrowed[i] * s.spill
		}
		for i := 3; i < len(sums); i += 4 {
			out[i] = 255
		}
	}
	return shrunk
}

// A share says what one old column or row adds to the new ones: weight to target, and spill to the one after it.
type share struct {
	target        int
	weight, spill float32
	completes     bool // it is the last that adds to target
}

func shareOf(index, oldCount, newCount int) share {
	// Positions are in units of which an old pixel has newCount, and a new one oldCount.
	start, end, unit := int64(index)*int64(newCount), int64(index+1)*int64(newCount), int64(oldCount)
	target := start / unit
	border := (target + 1) * unit
	return share{int(target), float32(min(end, border)-start) / float32(unit), float32(max(end-border, 0)) / float32(unit), end >= border}
}

// narrow scales the colours of one row of premultiplied pixels into out, over white.
func narrow(out []float32, pixels []uint8, columns []share) {
	var red, green, blue float32
	for x, s := range columns {
		pixel := pixels[4*x : 4*x+4]
		white := 255 - pixel[3]
		r, g, b := float32(pixel[0]+white), float32(pixel[1]+white), float32(pixel[2]+white)
		red, green, blue = red+r*s.weight, green+g*s.weight, blue+b*s.weight
		if s.completes {
			out[4*s.target], out[4*s.target+1], out[4*s.target+2] = red, green, blue
			red, green, blue = r*s.spill, g*s.spill, b*s.spill
		}
	}
}
