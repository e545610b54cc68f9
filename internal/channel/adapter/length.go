package adapter

import "unicode/utf16"

// Length counts a text's UTF-16 units, which is the strictest of the ways in which the services count characters.
func Length(text string) (units int) {
	for _, r := range text {
		units += utf16.RuneLen(r)
	}
	return units
}
