// Package tokenizer counts tokens with a real vocabulary, for reports. Its table adds
// megabytes to a program, so turns and the public packages use package tokens instead.
package tokenizer

import (
	"strings"
	"sync"
	"unicode"

	"github.com/tiktoken-go/tokenizer/codec"
)

// Name names the vocabulary that [Count] uses. Other vendors' differ, so
// reports call these counts estimates too.
const Name = "o200k"

// longestRun bounds, in bytes, the stretch of like characters that the
// tokenizer sees at once: its time grows with the square of that.
const longestRun = 512

var vocabulary = sync.OnceValue(codec.NewO200kBase)

// Count tokenizes text. The first call takes some 15 ms, so a turn never makes one.
func Count(text string) int {
	total, start, runStart, inSpace := 0, 0, 0, false
	for i, r := range text {
		endsWord := r == ' ' && !inSpace // No token spans a word's end, so each word can be counted by itself.
		if unicode.IsSpace(r) != inSpace {
			runStart, inSpace = i, !inSpace
		}
		if endsWord || i-runStart >= longestRun {
			total += count(text[start:i])
			start, runStart = i, i
		}
	}
	return total + count(text[start:])
}

// known has the counts of short words, since a look-up is far faster than the tokenizer.
var known struct {
	sync.Mutex
	counts map[string]int
}

func count(word string) int {
	const longest, most = 96, 1 << 16
	if len(word) > longest {
		return tokenize(word)
	}
	known.Lock()
	defer known.Unlock()
	n, found := known.counts[word]
	if !found {
		if len(known.counts)%most == 0 {
			known.counts = map[string]int{}
		}
		n = tokenize(word)
		known.counts[strings.Clone(word)] = n
	}
	return n
}

func tokenize(text string) int {
	n, _ := vocabulary().Count(text) // It fails only on a time-out, and none is set.
	return n
}
