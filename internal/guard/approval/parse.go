package approval

import (
	"errors"
	"fmt"
	"io"
	"runtime"
	"strings"
	"unicode/utf8"

	"mvdan.cc/sh/v3/syntax"
)

const (
	// maxBytes is below the 128 KiB that Linux allows one argument.
	maxBytes = 120 << 10
	// maxDepth bounds the syntax tree, in which each && or | is two levels.
	maxDepth = 500
	// maxFrames bounds the parser's stack, well above what maxDepth takes.
	maxFrames = 10 * maxDepth
	// maxCalls bounds the programs that are looked up.
	maxCalls = 2000
)

var (
	errTooLong = fmt.Errorf("the command is over %d KiB", maxBytes>>10)
	errTooDeep = errors.New("the command is nested too deeply, or has too many parts")
	errNotText = errors.New("the command holds a NUL or bytes that are not UTF-8")
	errSyntax  = errors.New("the command is not valid shell")
)

func parse(text string) (*syntax.File, error) {
	switch {
	case len(text) > maxBytes:
		return nil, errTooLong
	case !utf8.ValidString(text) || strings.Contains(text, "\x00"):
		return nil, errNotText
	}
	tree, err := syntax.NewParser().Parse(stackGuard{strings.NewReader(text)}, "")
	switch {
	case errors.Is(err, errTooDeep), err == nil && isTooDeep(tree):
		return nil, errTooDeep
	case err != nil:
		return nil, fmt.Errorf("%w (%.200s)", errSyntax, err.Error())
	}
	return tree, nil
}

// stackGuard stops the parser, which recurses without limit, when it comes back
// for its next kilobyte from too deep a stack. Counting brackets beforehand
// would take a second parser, for the quotes and keywords.
type stackGuard struct{ io.Reader }

func (g stackGuard) Read(p []byte) (int, error) {
	if runtime.Callers(maxFrames, make([]uintptr, 1)) > 0 {
		return 0, errTooDeep
	}
	return g.Reader.Read(p)
}

func isTooDeep(tree *syntax.File) (tooDeep bool) {
	depth, calls := 0, 0
	syntax.Walk(tree, func(n syntax.Node) bool {
		if n == nil {
			depth--
			return true
		}
		if _, isCall := n.(*syntax.CallExpr); isCall {
			calls++
		}
		depth++
		tooDeep = tooDeep || depth > maxDepth || calls > maxCalls
		return !tooDeep
	})
	return tooDeep
}
