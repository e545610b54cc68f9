package terminal

import (
	"strings"

	"rsc.io/qr"
)

// QRCode returns the rows of a QR code, with two of its own rows to each. With colours it is black on white. Without,
// the light parts are the ink, which is right on a dark screen.
func QRCode(content string, colours bool) ([]string, error) {
	const margin = 4 // Readers need this light border.
	code, err := qr.Encode(content, qr.L)
	if err != nil {
		return nil, err
	}
	var rows []string
	for y := -margin; y < code.Size+margin; y += 2 {
		var row strings.Builder
		for x := -margin; x < code.Size+margin; x++ {
			row.WriteString(halfBlocks(!code.Black(x, y), !code.Black(x, y+1)))
		}
		if colours {
			rows = append(rows, "\x1b[38;5;231;48;5;16m"+row.String()+"\x1b[0m")
		} else {
			rows = append(rows, row.String())
		}
	}
	return rows, nil
}

func halfBlocks(upper, lower bool) string {
	switch {
	case upper && lower:
		return "█"
	case upper:
		return "▀"
	case lower:
		return "▄"
	}
	return " "
}
