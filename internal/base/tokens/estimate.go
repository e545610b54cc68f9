// Package tokens estimates the size of text in tokens, quickly and with no
// vocabulary. Package tokenizer has the exact count.
package tokens

import "unicode/utf8"

// A class groups bytes that tokenizers treat alike.
type class uint8

const (
	space class = iota
	newline
	lower
	upper
	digit
	symbol
	twoByte   // accented Latin, Greek, Cyrillic, Hebrew, Arabic
	threeByte // Chinese, Japanese, Korean, Thai, Indic scripts
	fourByte  // emoji
	trailing  // the later bytes of those
	classes
)

// unit is one token, in the hundredths that the costs use.
const unit = 100

var classOf, costOf = tables()

// tables returns each byte's class, and what a class costs after another: more
// where it starts a word or a number than where it goes on with one.
func tables() (classOf [256]class, costOf [classes][classes]int32) {
	for b := range classOf {
		classOf[b] = classify(byte(b))
	}
	starts := [classes]int32{newline: 50, lower: 70, upper: 85, digit: 140, symbol: 75, twoByte: 33, threeByte: 80, fourByte: 180}
	continues := [classes]int32{space: 10, newline: 10, lower: 10, upper: 35, digit: 34, symbol: 30}
	for previous := range classes {
		costOf[previous] = starts
		costOf[previous][previous] = continues[previous]
	}
	costOf[upper][lower] = continues[lower]
	return classOf, costOf
}

func classify(b byte) class {
	switch {
	case b == ' ' || b == '\t':
		return space
	case b == '\n' || b == '\r':
		return newline
	case b >= 'a' && b <= 'z':
		return lower
	case b >= 'A' && b <= 'Z':
		return upper
	case b >= '0' && b <= '9':
		return digit
	case b < 0x80:
		return symbol
	case b < 0xC0:
		return trailing
	case b < 0xE0:
		return twoByte
	case b < 0xF0:
		return threeByte
	}
	return fourByte
}

// Estimate guesses the number of tokens in one pass, with no vocabulary to
// load. A turn corrects it by what the provider reports.
func Estimate(text string) int {
	cost, previous := 0, space
	for i := range len(text) {
		current := classOf[text[i]]
		cost += int(costOf[previous][current])
		previous = current
	}
	return (cost + unit - 1) / unit
}

// Prefix returns the longest start of text that [Estimate] puts at no more than limit.
func Prefix(text string, limit int) string {
	cost, previous := 0, space
	for i := range len(text) {
		current := classOf[text[i]]
		cost += int(costOf[previous][current])
		if cost > limit*unit && utf8.RuneStart(text[i]) {
			return text[:i]
		}
		previous = current
	}
	return text
}
