package json5

import (
	"cmp"
	"math/big"
	"strings"
)

// Turning hexadecimal into decimal takes more than linear time. A JavaScript
// number ends at 256 digits.
const maxHexDigits = 1024

// literal reads null, a boolean or a number.
func (p *parser) literal() (kind Kind, text string, err error) {
	start := p.pos
	switch c := p.peek(); {
	case p.take("null"):
	case p.take("true") || p.take("false"):
		kind, text = Bool, p.text[start:p.pos]
	case isDigit(c) || strings.IndexByte("+-.IN", c) >= 0:
		kind = Number
		text, err = p.number()
	}
	next, _ := p.peekRune()
	runsOn := isNameRune(next, false) || strings.ContainsRune(".-~", next)
	switch {
	case err != nil:
	case runsOn || kind == Number && text == "":
		err = p.errorAt(start, "not a number, true, false or null; text needs quotes")
	case p.pos == start:
		err = p.expected("a value")
	}
	return kind, text, err
}

// number returns a number's JSON spelling, or "" if what it read is none.
func (p *parser) number() (string, error) {
	sign := ""
	if !p.take("+") && p.take("-") {
		sign = "-"
	}
	switch {
	case p.take("Infinity"):
		return sign + "Infinity", nil
	case p.take("NaN"):
		return "NaN", nil
	case p.take("0x") || p.take("0X"):
		return p.hexadecimal(sign)
	}
	return p.decimal(sign)
}

func (p *parser) hexadecimal(sign string) (string, error) {
	digits := p.takeWhile(isHexDigit)
	if len(digits) > maxHexDigits {
		return "", p.errorAt(p.pos-len(digits), "a hexadecimal number of more than %d digits", maxHexDigits)
	}
	n, ok := new(big.Int).SetString(digits, 16)
	if !ok {
		return "", nil
	}
	return sign + n.String(), nil
}

func (p *parser) decimal(sign string) (string, error) {
	whole, fraction := p.takeWhile(isDigit), ""
	if len(whole) > 1 && whole[0] == '0' {
		return "", p.errorAt(p.pos-len(whole), "a number cannot start with 0; text needs quotes")
	}
	if p.take(".") {
		fraction = p.takeWhile(isDigit)
	}
	if whole == "" && fraction == "" {
		return "", nil
	}
	if fraction != "" {
		fraction = "." + fraction
	}
	exponent := p.pos
	if p.take("e") || p.take("E") {
		if !p.take("+") {
			p.take("-")
		}
		if p.takeWhile(isDigit) == "" {
			return "", nil
		}
	}
	return sign + cmp.Or(whole, "0") + fraction + p.text[exponent:p.pos], nil
}

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

func isHexDigit(c byte) bool { return isDigit(c) || 'a' <= c && c <= 'f' || 'A' <= c && c <= 'F' }
