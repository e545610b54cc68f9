package window

import (
	"cmp"
	"math"
	"slices"

	"github.com/chela-agent/chela/internal/base/tokens"
	"github.com/chela-agent/chela/llm"
)

// Text that could leave the window costs a little with each request, and getting rid of it has a price: a summary's, or that
// of writing the cache again. The window pays the rent until it has come to that price, and then pays the price. Whatever the
// future holds, that costs at most twice the best choice. Where the text piles up steadily it is the best choice, since the
// cost of a cycle is least when its rent equals its price. All sums are in units of the model's base price for input.

// FoldState is what a window knows of the text that could leave it.
type FoldState struct {
	// Positions in the transcript, as [Entry.Seq].
	Keep   int64 `json:"keep,omitempty"`   // from here on, the turn under way must carry all
	Skills int64 `json:"skills,omitempty"` // from here on, skills are in use
	Tried  int64 `json:"tried,omitempty"`  // the last entry when a fold was last tried

	// The rent that has been paid.
	Unsummarised float64 `json:"unsummarised,omitempty"` // on old turns that lack a summary
	Summarised   float64 `json:"summarised,omitempty"`   // on those that wait for a rebuild
	Bulky        float64 `json:"bulky,omitempty"`        // on results that could be stubs
	PerToken     float64 `json:"perToken,omitempty"`     // on each token, since the cache was last cold

	// Spared is how many of the provider's tokens folds keep out of each request. It starts again from zero at a
	// compaction, and when a window that had kept those tokens would have needed one.
	Spared int `json:"spared,omitempty"`

	// Uncached says that the provider did not reuse the prefix, the last time that it could have.
	Uncached bool `json:"uncached,omitempty"`
	Failures int  `json:"failures,omitempty"` // of folds, in a row
	// Overdue says that no fold was made in the pause before this turn, though one was due and would still pay.
	Overdue bool `json:"overdue,omitempty"`
}

// prices are those of a token in a window's next request.
type prices struct {
	read   float64 // the least that a token of the prefix can cost
	write  float64 // of a token of the stable prefix, when the cache is cold
	output float64
}

func (s *State) prices(d Draft) prices {
	rates := d.Rates(s.Cache.Input)
	p := prices{read: rates.Read, write: rates.Write, output: rates.Output}
	switch {
	case s.Cache.TTL == 0:
		p.write = rates.Input
	case s.Cache.long():
		p.write = rates.LongWrite
	}
	if s.Fold.Uncached || s.Cache.TTL == 0 && d.marksCache() {
		p.read = p.write
	}
	return p
}

// payRent adds a request that held some removable text, and hit the cache or did not.
func (f *FoldState) payRent(held removable, p prices, hit bool) {
	rate := p.read
	if !hit {
		f.PerToken, rate = 0, p.write
	}
	f.PerToken, f.Overdue = f.PerToken+rate, false
	pay := func(account *float64, size float64) {
		*account += size * rate
		if size <= 0 {
			*account = 0
		}
	}
	pay(&f.Summarised, held.summarised)
	pay(&f.Unsummarised, held.unsummarised)
	pay(&f.Bulky, held.bulky)
}

// foldPays reports whether the rent on the turns that lack a summary comes to the price of a fold, if so many of their tokens are
// carried until the cache is next cold. The price is that of two requests, for notes and for a summary as long as the latest.
// It doubles with each failure, so that a model that cannot summarise is asked ever more seldom.
func (s *State) foldPays(d Draft, latest Summary, carried float64) bool {
	p := s.prices(d)
	output := cmp.Or(min(tokens.Estimate(latest.Text), foldTokens), foldTokens/2)
	price := 2*p.read*float64(s.Cache.Input) + p.output*float64(output)
	rent := s.Fold.Unsummarised + carried*max(s.Fold.PerToken, p.write)
	return rent >= math.Ldexp(price, s.Fold.Failures)
}

// rewritePrice returns what it costs to write, and not read, the part of one request that differs from the one before.
// It also returns the size of the part that stays cached.
func (s *State) rewritePrice(d Draft, before, after llm.Request) (price float64, intact int) {
	size := s.Cache.Corrected(Estimate(after))
	if before.System == after.System && slices.EqualFunc(before.Tools, after.Tools, sameTool) {
		same := 0
		for same < min(len(before.Messages), len(after.Messages)) && sameMessage(before.Messages[same], after.Messages[same]) {
			same++
		}
		after.Messages = after.Messages[:same]
		intact = s.Cache.Corrected(Estimate(after))
	}
	p := s.prices(d)
	return float64(size-intact) * (p.write - p.read), intact
}

// sameMessage compares what tidying can change.
func sameMessage(a, b llm.Message) bool {
	return a.Text == b.Text && a.Replay == b.Replay && len(a.Images) == len(b.Images)
}
