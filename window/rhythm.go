package window

import (
	"encoding/json"
	"math"
	"time"
)

// rememberedPauses bounds the state, and lets a new habit replace an old one. It is about a week of ordinary use.
const rememberedPauses = 64

// endless is the length, in seconds, of a pause that never ends.
const endless = math.MaxInt32

// A Rhythm is how a conversation has lately been used. It outlasts the entries, which a summary replaces.
type Rhythm struct {
	// pauses has the latest, oldest first, and then zeros. An array keeps a [State] comparable, and its copies apart.
	pauses [rememberedPauses]pause
	count  int
	// size is the estimated size of the request that ended the last of them.
	size int
}

// savedRhythm is the JSON form of a [Rhythm].
type savedRhythm struct {
	Pauses []pause `json:"pauses,omitempty"`
	Size   int     `json:"size,omitempty"`
}

// MarshalJSON implements [json.Marshaler].
func (r Rhythm) MarshalJSON() ([]byte, error) {
	return json.Marshal(savedRhythm{r.pauses[:r.count], r.size})
}

// UnmarshalJSON implements [json.Unmarshaler].
func (r *Rhythm) UnmarshalJSON(data []byte) error {
	var saved savedRhythm
	if err := json.Unmarshal(data, &saved); err != nil {
		return err
	}
	*r = Rhythm{size: saved.Size}
	r.count = copy(r.pauses[:], saved.Pauses)
	return nil
}

// A pause is a time between two requests after which a cache of the short lifetime had, or would have had, to be written again.
type pause struct {
	Seconds int32 `json:"s"`
	// Growth is the percentage of the request after it that was new since the pause before.
	Growth int8 `json:"g,omitempty"`
	// Lost says that no lifetime would have helped, because the prefix had changed or the provider had dropped it.
	Lost bool `json:"lost,omitempty"`
}

func (p pause) length() time.Duration { return time.Duration(p.Seconds) * time.Second }

// rhythmUntil returns the rhythm with the pause that ends at a request of the estimated size, if that one counts.
func (c CacheState) rhythmUntil(d Draft, estimated int, end time.Time, lost bool) Rhythm {
	r, length := c.Rhythm, max(end.Sub(c.Used), 0)
	if c.Used.IsZero() {
		r.size = estimated
		return r
	}
	if length <= d.caching().Lifetime && !lost {
		return r
	}
	p := pause{Seconds: int32(min(length.Seconds(), endless)), Lost: lost}
	if r.size > 0 && estimated > r.size {
		p.Growth = int8(100 * (estimated - r.size) / estimated)
	}
	if r.count == len(r.pauses) {
		r.count = copy(r.pauses[:], r.pauses[1:])
	}
	r.pauses[r.count] = p
	r.count, r.size = r.count+1, estimated
	return r
}

// longPays reports whether a prefix that is written now should have the long lifetime.
func (c CacheState) longPays(d Draft, now time.Time) bool {
	if d.caching().LongLifetime == 0 {
		return false
	}
	return weigh(d, c.Input, c.rhythmUntil(d, c.Estimated, now, !c.Lapsed)).long
}

// renewalsWorthMaking returns how many renewals in a row the pause after the last request is worth.
func (c CacheState) renewalsWorthMaking(d Draft) int {
	choice := weigh(d, c.Input, c.Rhythm)
	if c.long() {
		return choice.longRenewals
	}
	return choice.shortRenewals
}

// A choice is the cheapest way to keep a prefix.
type choice struct {
	long                        bool // the long lifetime beats the short one
	shortRenewals, longRenewals int  // the most in a row, with each lifetime
}

// weigh replays the pauses at the model's prices for a prefix of some size: with each lifetime, and each number of renewals that
// together cost less than the cold start that they may spare. It departs from the short lifetime, and from making no renewal,
// only for a saving that is more than chance. Turns on a schedule have one pause, which is certain.
func weigh(d Draft, size int, rhythm Rhythm) choice {
	terms, rates := d.caching(), d.Rates(size)
	r := replay{pauses: rhythm.pauses[:rhythm.count], read: rates.Read, interval: d.Interval}
	short := strategy{lifetime: terms.Lifetime, write: rates.Write}
	long := strategy{lifetime: max(terms.LongLifetime, terms.Lifetime), write: rates.LongWrite}
	if d.Renews && (d.Retention == "" || d.Retention == LongRetention) {
		most := int((rates.Write - rates.Read) / rates.Read)
		long = r.withRenewals(long, most)
		if !d.marksCache() { // Marks have a short lifetime of minutes, and so many renewals would count against rate limits.
			short = r.withRenewals(short, most)
		}
	}
	free := long.write <= short.write
	return choice{long: free || r.saving(short, long) > 0, shortRenewals: short.renewals, longRenewals: long.renewals}
}

// A strategy is a way to keep a prefix through a pause.
type strategy struct {
	lifetime time.Duration
	write    float64
	renewals int // the most in a row
}

// cost returns the price of a token of the prefix, for the renewals during a pause and for the request that ends it.
func (s strategy) cost(p pause, read float64) float64 {
	period := s.lifetime - RenewalLead
	made := min(s.renewals, int(p.length()/period))
	cost := float64(made) * read
	if p.Lost || p.length() >= time.Duration(made)*period+s.lifetime {
		return cost + s.write
	}
	growth := float64(p.Growth) / 100
	return cost + (1-growth)*read + growth*s.write
}

// A replay compares strategies on a conversation's pauses or, if it has one, on its interval.
type replay struct {
	pauses   []pause
	interval time.Duration
	read     float64
}

// withRenewals returns s with the number of renewals, up to most, that saves the most.
func (r replay) withRenewals(s strategy, most int) strategy {
	best, bestSaving := s, 0.0
	for tried := s; tried.renewals < most && s.lifetime > RenewalLead; {
		tried.renewals++
		if saving := r.saving(s, tried); saving > bestSaving {
			best, bestSaving = tried, saving
		}
	}
	return best
}

// saving returns what the second strategy saves over the first in a pause: the mean, less its standard error.
func (r replay) saving(from, to strategy) float64 {
	saved := func(p pause) float64 { return from.cost(p, r.read) - to.cost(p, r.read) }
	if r.interval > 0 {
		return saved(pause{Seconds: int32(min(r.interval.Seconds(), endless))})
	}
	// A record holds only pauses that ended, so it lacks the one with which every conversation ends.
	sum := saved(pause{Seconds: endless})
	squares := sum * sum
	for _, p := range r.pauses {
		s := saved(p)
		sum, squares = sum+s, squares+s*s
	}
	n := float64(len(r.pauses) + 1)
	mean := sum / n
	return mean - math.Sqrt(max(0, squares/n-mean*mean)/max(1, n-1))
}
