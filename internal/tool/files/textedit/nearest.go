package textedit

import (
	"slices"
	"strings"
)

const (
	// maxNearLines is how many lines of the old text are compared, and so how many are shown.
	maxNearLines = 20
	// leastLikeness is the share of the old text that a place must have, to be worth showing.
	leastLikeness = 0.4
)

type trigram [3]byte

// Nearest returns the lines of a text that are most like old, with one more on either side, and the number of the first.
// There are none if nothing is much like it.
func Nearest(text, old string) (first int, lines string) {
	wanted := splitLines(strings.TrimSpace(old))
	wanted = wanted[:min(len(wanted), maxNearLines)]
	linesWith, total := map[trigram][]int{}, 0
	for i, l := range wanted {
		for t := range trigrams(l.body) {
			linesWith[t] = append(linesWith[t], i)
			total++
		}
	}
	all := splitLines(text)
	// Each trigram that two lines share is a vote for the line at which old would then start.
	votes := make([]int, len(all)+len(wanted))
	for n, l := range all {
		for t := range trigrams(l.body) {
			for _, i := range linesWith[t] {
				votes[n-i+len(wanted)]++
			}
		}
	}
	most := slices.Max(votes)
	if most == 0 || float64(most) < leastLikeness*float64(total) {
		return 0, ""
	}
	start := slices.Index(votes, most) - len(wanted)
	from, to := max(start-1, 0), min(start+len(wanted)+1, len(all))
	var out strings.Builder
	for _, l := range all[from:to] {
		out.WriteString(l.text() + "\n")
	}
	return from + 1, strings.TrimRight(out.String(), "\n")
}

func trigrams(body string) map[trigram]bool {
	set := map[trigram]bool{}
	padded := " " + strings.ToLower(body) + " "
	for i := range len(padded) - 2 {
		set[trigram{padded[i], padded[i+1], padded[i+2]}] = true
	}
	return set
}
