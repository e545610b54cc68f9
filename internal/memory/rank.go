package memory

import (
	"cmp"
	"context"
	"database/sql"
	"math"
	"slices"
	"strconv"
	"strings"
)

const (
	// BM25's usual constants.
	saturation, lengthEffect = 1.2, 0.75
	// noteShare is what a note's score adds to each of its passages that match.
	noteShare = 0.5
	// dateShare is the most that a date adds, where the best text has 1.
	dateShare = 0.5
	// repeatShare is what remains of a score for each better passage of the same note.
	repeatShare = 0.5
)

// A ranking holds a score for each passage, in the catalog's order.
type ranking struct {
	catalog catalog
	starts  []int // where each note's scores start, and where the last one's end
	scores  []float64
}

func newRanking(c catalog) *ranking {
	r := &ranking{catalog: c, starts: make([]int, len(c)+1), scores: make([]float64, c.passages())}
	for i := range c {
		r.starts[i+1] = r.starts[i] + c[i].passages
	}
	return r
}

func (r *ranking) of(note int) []float64 { return r.scores[r.starts[note]:r.starts[note+1]] }

// matching returns the ids of the passages that match an FTS5 expression, in
// order. FTS5's own bm25 takes ten times as long, knows nothing of notes, and
// gives no weight to a word that half of them have.
func (x *index) matching(match string, ids []int) ([]int, error) {
	var list sql.NullString
	err := x.tx.QueryRow("SELECT group_concat(rowid) FROM words WHERE words MATCH ?", match).Scan(&list)
	if !list.Valid {
		return ids, err
	}
	for text := range strings.SplitSeq(list.String, ",") {
		id, _ := strconv.Atoi(text) // An error gives zero, which is no passage's id.
		ids = append(ids, id)
	}
	return ids, err
}

// scoreWords gives a passage the rarity of each term that it has, and a share
// of its note's BM25, where a term's frequency is counted in passages.
func (r *ranking) scoreWords(ctx context.Context, c *corpus, terms []term) (err error) {
	noteScores, counts := make([]float64, len(r.catalog)), make([]int, len(r.catalog))
	ids := make([]int, 0, len(r.scores))
	for _, t := range terms {
		if ctx.Err() != nil {
			return ctx.Err()
		}
		ids, err = c.matching(t.match, ids[:0])
		if err != nil {
			return err
		}
		if err := r.addTerm(t.weight, ids, noteScores, counts); err != nil {
			return err
		}
	}
	for note, noteScore := range noteScores {
		for i, score := range r.of(note) {
			if score > 0 {
				r.of(note)[i] += noteShare * noteScore
			}
		}
	}
	r.normalize()
	return nil
}

// addTerm overwrites counts, which has a place for each note.
func (r *ranking) addTerm(weight float64, ids []int, noteScores []float64, counts []int) error {
	clear(counts)
	gain, note, having := weight*rarity(len(ids), len(r.scores)), 0, 0
	for _, id := range ids {
		for note < len(r.catalog) && id >= r.catalog[note].firstID+r.catalog[note].passages {
			note++
		}
		if note == len(r.catalog) || id < r.catalog[note].firstID {
			return errDamaged
		}
		r.of(note)[id-r.catalog[note].firstID] += gain
		counts[note]++
		if counts[note] == 1 {
			having++
		}
	}
	gain = weight * rarity(having, len(r.catalog))
	for note, n := range counts {
		if n == 0 {
			continue
		}
		count, length := float64(n), float64(r.catalog[note].passages*len(r.catalog))/float64(len(r.scores))
		noteScores[note] += gain * count * (saturation + 1) / (count + saturation*(1-lengthEffect+lengthEffect*length))
	}
	return nil
}

func rarity(having, all int) float64 {
	return math.Log(1 + (float64(all-having)+0.5)/(float64(having)+0.5))
}

// normalize gives the best passage 1.
func (r *ranking) normalize() {
	best := 0.0
	for _, score := range r.scores {
		best = max(best, score)
	}
	for i := 0; i < len(r.scores) && best > 0; i++ {
		r.scores[i] /= best
	}
}

// scoreDates lifts the passages from about the time meant. A note from that very
// time is found even if none of its words match.
func (r *ranking) scoreDates(when []mention) {
	var named hit // the best passage of a day or week that the question names
	for note, e := range r.catalog {
		if e.period == (period{}) {
			continue
		}
		nearness, inside, exact := judge(when, e.period)
		scores := r.of(note)
		for place, score := range scores {
			scores[place] += dateShare * nearness
			if score == 0 {
				scores[place] = dateShare * inside
			}
			if exact && scores[place] > named.score {
				named = hit{note, place, scores[place]}
			}
		}
	}
	// It comes second at worst: "what did I eat yesterday" must not yield only other days' meals.
	if top := r.best(2); named.score > 0 && len(top) == 2 && named.score < top[1].score {
		r.of(named.note)[named.place] = max((top[0].score+top[1].score)/2, math.Nextafter(top[1].score, math.Inf(1)))
	}
}

// judge returns how near a note is to any time meant, how likely one is that
// it lies inside, and whether that is a sure one, of a week at most.
func judge(when []mention, note period) (nearness, inside float64, exact bool) {
	for _, m := range when {
		nearness = max(nearness, m.nearness(note))
		if m.overlaps(note) {
			inside, exact = max(inside, m.likelihood), exact || m.likelihood == 1 && m.last-m.first < 7
		}
	}
	return nearness, inside, exact
}

// A hit is a note's passage, by its place in the note.
type hit struct {
	note, place int
	score       float64
}

// best returns the first n hits. Of two equal ones, the later note's comes first.
func (r *ranking) best(n int) []hit {
	order := func(a, b hit) int {
		if a.score != b.score {
			return cmp.Compare(b.score, a.score)
		}
		x, y := &r.catalog[a.note], &r.catalog[b.note]
		return cmp.Or(cmp.Compare(y.period.last, x.period.last), strings.Compare(x.path, y.path), a.place-b.place)
	}
	keep := func(best []hit, h hit) []hit {
		if h.score <= 0 || len(best) == n && order(h, best[n-1]) > 0 {
			return best
		}
		i, _ := slices.BinarySearchFunc(best, h, order)
		return slices.Insert(best[:min(len(best), n-1)], i, h)
	}
	var all, ofNote []hit
	for note := range r.catalog {
		ofNote = ofNote[:0]
		for place, score := range r.of(note) {
			if len(all) < n || score >= all[n-1].score {
				ofNote = keep(ofNote, hit{note, place, score})
			}
		}
		for i, h := range ofNote {
			h.score *= math.Pow(repeatShare, float64(i))
			all = keep(all, h)
		}
	}
	return all
}
