package prompt

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"strings"

	"github.com/chela-agent/chela/internal/base/tokens"
)

// TokenLimits are budgets in tokens, markers included. Zero means no limit.
//
// File, Files and Skills each lift the default of the matching field of
// [Limits]. A character limit that the caller sets holds as well.
type TokenLimits struct {
	// Count returns the number of tokens in a text. It must give equal results for
	// equal texts, and is called several times for each text that is cut. Nil means a quick estimate.
	Count func(text string) int

	File   int // for each file
	Files  int // for all files
	Skills int // for the catalog's entries
	// Total is for the whole prompt. Only files and skills are cut to meet it, and
	// skills keep a third of the room. If that is not enough, [Prompt.Err] says so.
	Total int
}

// unlimited is larger than any text, and small enough to add to.
const unlimited = math.MaxInt / 4

func (t TokenLimits) count(text string) int {
	switch {
	case text == "":
		return 0
	case t.Count == nil:
		return tokens.Estimate(text)
	}
	return t.Count(text)
}

// liftDefaults returns l without the defaults for which t has a limit of its own.
func (t TokenLimits) liftDefaults(l Limits) Limits {
	if t.File != 0 {
		l.FileChars = cmp.Or(l.FileChars, unlimited)
	}
	if t.Files != 0 {
		l.TotalChars = cmp.Or(l.TotalChars, unlimited)
	}
	if t.Skills != 0 {
		l.SkillChars = cmp.Or(l.SkillChars, unlimited)
	}
	return l
}

// fitTokens cuts the files and the catalog to their own token limits.
func (b *builder) fitTokens() {
	if limits := b.Tokens; limits.File != 0 || limits.Files != 0 {
		b.fitFiles(cmp.Or(limits.Files, unlimited), FilesTokenCap)
	}
	if b.Tokens.Skills != 0 {
		b.fitSkills(b.Tokens.Skills)
	}
}

// fitTotal renders the prompt with as much of the files and skills as [TokenLimits.Total] has room for.
func (b *builder) fitTotal() Prompt {
	// A counter need not give the sum of the parts, and a cut adds a line or two of
	// its own, so a pass can fall short. The margin doubles, which bounds the passes.
	for margin := 0; ; margin = 2*margin + 1 {
		built := b.render()
		size := b.Tokens.count(built.Text)
		if size <= b.Tokens.Total {
			return built
		}
		files, skills := sum(b.fileTokens()), b.catalogTokens(b.catalog)
		if files+skills == 0 {
			tooLarge := fmt.Errorf("the prompt has %d tokens with its files and skills cut to nothing, and the limit is %d", size, b.Tokens.Total)
			built.Err = errors.Join(built.Err, tooLarge)
			return built
		}
		room := max(0, files+skills-(size-b.Tokens.Total)-margin)
		b.fitSkills(max(room/3, room-files))
		b.fitFiles(room-b.catalogTokens(b.catalog), TotalTokenCap)
	}
}

// fitFiles cuts the files to [TokenLimits.File] each, and to equal shares of
// total together. totalCap names the limit that total comes from.
func (b *builder) fitFiles(total int, totalCap Cap) {
	sizes := b.fileTokens()
	limit, applied := commonLimit(sizes, total), totalCap
	if b.Tokens.File != 0 && b.Tokens.File <= limit {
		limit, applied = max(b.Tokens.File, 0), FileTokenCap
	}
	for i, size := range sizes {
		if size <= limit {
			continue
		}
		source := newSource(b.Files[i], b.has("read"))
		length := longestThatFits(b.files[i].Chars, func(length int) bool {
			return b.Tokens.count(source.cutTo(length, applied).Text) <= limit
		})
		b.files[i] = source.cutTo(length, applied)
	}
}

// fitSkills shrinks the catalog to at most limit tokens.
func (b *builder) fitSkills(limit int) {
	if b.catalogTokens(b.catalog) <= max(limit, 0) {
		return
	}
	length := longestThatFits(chars(b.catalog.text()), func(length int) bool {
		return b.catalogTokens(fitCatalog(b.Skills, length, b.Limits.Skills)) <= limit
	})
	b.catalog = fitCatalog(b.Skills, length, b.Limits.Skills)
}

func (b *builder) fileTokens() []int {
	sizes := make([]int, len(b.files))
	for i, f := range b.files {
		sizes[i] = b.Tokens.count(f.Text)
	}
	return sizes
}

func (b *builder) catalogTokens(c Catalog) int { return b.Tokens.count(c.text()) }

func (c Catalog) text() string {
	var out strings.Builder
	for _, entry := range c.Entries {
		out.WriteString(entry.Text)
		out.WriteByte('\n')
	}
	return out.String()
}

// longestThatFits returns zero, or a length below tooLong for which fits returned
// true. It stops within a hundredth of the best, because a counter may be slow.
func longestThatFits(tooLong int, fits func(length int) bool) int {
	best := 0
	for tooLong-best > 1+best/100 {
		middle := (best + tooLong) / 2
		if fits(middle) {
			best = middle
		} else {
			tooLong = middle
		}
	}
	return best
}

func sum(numbers []int) int {
	total := 0
	for _, n := range numbers {
		total += n
	}
	return total
}
