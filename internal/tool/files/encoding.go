package files

import (
	"bytes"
	"fmt"
	"io"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/chela-agent/chela/internal/tool"
)

const (
	// unreadable stands for a run of characters that are not UTF-8.
	unreadable = "[?]"

	encodingAdvice = `Read it again with the likeliest "encoding", ` +
		`such as "gbk", "shift_jis", "big5", "euc-kr", "windows-1251" or "latin1".`
)

// decodeAs returns the text of a file that is in the named encoding. No name leaves the file as it is.
func decodeAs(name string, file io.Reader) (io.Reader, error) {
	if name == "" {
		return file, nil
	}
	for _, label := range []string{name, strings.ReplaceAll(name, "-", ""), strings.ReplaceAll(name, "_", "-")} {
		named, err := htmlindex.Get(label)
		if err != nil {
			continue
		}
		// These are read without being named. Taking other text for UTF-16 would also carry its secrets past the mask.
		canonical, _ := htmlindex.Name(named)
		if strings.HasPrefix(canonical, "utf-") {
			return file, nil
		}
		return named.NewDecoder().Reader(file), nil
	}
	return nil, fmt.Errorf("there is no encoding %.40q; use a name such as gbk, shift_jis, big5, euc-kr, windows-1251 or latin1", name)
}

// A utf8Check is written the bytes of a file, and notes whether they are in an encoding that is read without being named.
type utf8Check struct {
	begun, utf16, invalid bool
	partial               []byte // the start of a character
}

func (c *utf8Check) Write(p []byte) (int, error) {
	if !c.begun {
		c.begun, c.utf16 = true, bytes.HasPrefix(p, []byte{0xFF, 0xFE}) || bytes.HasPrefix(p, []byte{0xFE, 0xFF})
	}
	if c.invalid {
		return len(p), nil
	}
	c.partial = append(c.partial, p...)
	whole := len(c.partial)
	for at := max(whole-utf8.UTFMax+1, 0); at < whole; at++ {
		if !utf8.FullRune(c.partial[at:]) {
			whole = at
		}
	}
	c.invalid = !utf8.Valid(c.partial[:whole])
	c.partial = append(c.partial[:0], c.partial[whole:]...)
	return len(p), nil
}

func (c *utf8Check) failed() bool { return !c.utf16 && (c.invalid || len(c.partial) > 0) }

// showDamaged returns a page in which U+FFFD stands for bytes that are not UTF-8. It shows what can be trusted, if that is most of it.
func showDamaged(path string, p tool.Page) (tool.Result, error) {
	const leastShare = 0.8 // of ASCII, for the page of a file in another encoding to be worth reading
	if !inOtherEncoding(p.Text) {
		text := strings.ReplaceAll(p.String(), "\uFFFD", unreadable)
		return tool.Result{Text: fmt.Sprintf("[%s has bytes that are not UTF-8, each shown as %s.]\n%s", path, unreadable, text)}, nil
	}
	count := countCharacters(p.Text)
	if float64(count.ascii) < leastShare*float64(count.ascii+count.bad+count.other) {
		return tool.Result{}, fmt.Errorf("%s is not UTF-8. %s", path, encodingAdvice)
	}
	// What did decode did so by chance, so all that is not ASCII goes.
	var text strings.Builder
	inRun := false
	for _, r := range p.String() {
		switch {
		case r <= unicode.MaxASCII:
			text.WriteRune(r)
		case !inRun:
			text.WriteString(unreadable)
		}
		inRun = r > unicode.MaxASCII
	}
	note := fmt.Sprintf("[%s is not UTF-8, so %s stands for all but ASCII. %s]\n", path, unreadable, encodingAdvice)
	return tool.Result{Text: note + text.String()}, nil
}

// inOtherEncoding tells a text in another encoding from UTF-8 with some damage, by how much of what is not ASCII is invalid.
func inOtherEncoding(text string) bool {
	count := countCharacters(text)
	return count.bad*3 > count.other
}

type characterCount struct{ ascii, bad, other int }

func countCharacters(text string) (count characterCount) {
	for _, r := range text {
		switch {
		case r == utf8.RuneError:
			count.bad++
		case r > unicode.MaxASCII:
			count.other++
		default:
			count.ascii++
		}
	}
	return count
}

func isASCII(text string) bool { return countCharacters(text).ascii == len(text) }
