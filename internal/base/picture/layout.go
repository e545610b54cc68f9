package picture

import (
	"fmt"
	"image"
	"math"
)

const (
	// MaxParts is the most parts of a long picture that are sent at once.
	MaxParts = 8
	// Tokens is about the most that a picture, or a part of one, costs.
	Tokens = 1600
)

const (
	// maxSide and maxPixels bound each image that is sent.
	maxSide   = 1568
	maxPixels = 1_200_000

	// A picture is long if its sides differ by more than longRatio. A phone's screen is not.
	longRatio = 2.5
	// A long picture's short side is scaled to between these, at which the text of a web page stays legible.
	maxBreadth, minBreadth = 1024, 768
	// overlap is shared by neighbouring parts, so that each line of text is whole in one of them.
	overlap = 40
)

// A layout is the size to which an upright picture is scaled, and the number of parts into which it is then cut.
type layout struct {
	size  image.Point
	parts int
}

func layOut(size image.Point) layout {
	breadth, length := float64(min(size.X, size.Y)), float64(max(size.X, size.Y))
	scaled := func(factor float64) image.Point {
		const tolerance = 1e-6 // for a product that should be whole
		return image.Pt(max(int(float64(size.X)*factor+tolerance), 1), max(int(float64(size.Y)*factor+tolerance), 1))
	}
	asOne := min(1, maxSide/length, math.Sqrt(maxPixels/(breadth*length)))
	inParts := min(1, maxBreadth/breadth)
	if length <= longRatio*breadth || asOne >= 0.75*inParts { // Parts must gain enough to be worth their tokens.
		return layout{scaled(asOne), 1}
	}
	if plan := cut(scaled(inParts)); plan.parts <= MaxParts {
		return plan
	}
	return cut(scaled(min(1, minBreadth/breadth)))
}

// cut returns the layout with the fewest parts for a picture that is scaled already.
func cut(size image.Point) layout {
	step := min(maxSide, maxPixels/min(size.X, size.Y)) - overlap
	return layout{size, ceilDiv(max(size.X, size.Y)-overlap, step)}
}

func ceilDiv(a, b int) int { return (a + b - 1) / b }

// bounds returns the place of a part, counted from 1, in the scaled picture.
func (l layout) bounds(part int) image.Rectangle {
	length := max(l.size.X, l.size.Y)
	step := ceilDiv(length-overlap, l.parts)
	start, end := (part-1)*step, min(part*step+overlap, length)
	if l.size.X > l.size.Y {
		return image.Rect(start, 0, end, l.size.Y)
	}
	return image.Rect(0, start, l.size.X, end)
}

// describe returns the note for the parts from first to last.
func (l layout) describe(first, last int) string {
	direction := "top to bottom"
	if l.size.X > l.size.Y {
		direction = "left to right"
	}
	if l.parts == 1 {
		return ""
	}
	if last-first+1 == l.parts {
		return fmt.Sprintf("[one long picture, in %d overlapping parts from %s]", l.parts, direction)
	}
	note := fmt.Sprintf("[one long picture: overlapping parts %d-%d of %d, from %s", first, last, l.parts, direction)
	if last < l.parts {
		note += fmt.Sprintf("; for the rest, read its file with offset %d", last+1)
	}
	return note + "]"
}
