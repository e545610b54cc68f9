package window

import (
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/tokens"
)

// The labels of the lines that a summariser is asked for.
const (
	ruleLabel    = "RULE"
	endedLabel   = "ENDED"
	summaryLabel = "SUMMARY"
)

const (
	// shortestPart is the least key, in bytes, of a quotation that is no whole sentence. A shorter one, such as "N/A", matches by chance.
	shortestPart = 8
	// leastLikeness allows for a slip in about every tenth letter, since each spoils three or four runs of three letters.
	leastLikeness = 0.65
)

// A digest is a model's summary, taken apart.
type digest struct {
	rules    []string
	ended    []string // each a rule, a bar, and the words that withdrew it
	notes    []string // the other lines
	labelled bool     // some line had a label, so the model has understood its task
	// leading is how many of the notes come before any label but a rule's. A model may list rules there without a label on each.
	leading int
}

func parseDigest(answer string) digest {
	var d digest
	pastRules, underHeading := false, false
	for line := range strings.SplitSeq(strings.TrimSpace(answer), "\n") {
		label, rest := cutLabel(line)
		if underHeading && label == "" && isListItem(line) {
			d.rules = append(d.rules, withoutListMarker(line))
			continue
		}
		underHeading = label == ruleLabel && rest == "" || underHeading && strings.TrimSpace(line) == ""
		switch label {
		case ruleLabel:
			d.rules = append(d.rules, rest)
		case endedLabel:
			d.ended, pastRules = append(d.ended, rest), true
		case summaryLabel:
			d.notes, pastRules = append(d.notes, line), true
		default:
			d.notes = append(d.notes, line)
		}
		d.labelled = d.labelled || label != ""
		if !pastRules {
			d.leading = len(d.notes)
		}
	}
	return d
}

// cutLabel returns the label that begins a line, or "", and what follows it. It allows for Markdown, and for a full-width colon.
func cutLabel(line string) (label, rest string) {
	label = withoutListMarker(line)
	if i := strings.IndexAny(label, ":："); i >= 0 {
		label, rest = label[:i], strings.Trim(label[i:], ":：* \t\r")
	}
	switch label = strings.ToUpper(strings.Trim(label, "* \r")); label {
	case ruleLabel, endedLabel, summaryLabel:
		return label, rest
	case ruleLabel + "S":
		if rest == "" { // It is a heading.
			return ruleLabel, ""
		}
	}
	return "", ""
}

func withoutListMarker(line string) string { return strings.TrimLeft(line, "-*#>.)0123456789 \t") }

func isListItem(line string) bool {
	marker, _, _ := strings.Cut(strings.TrimSpace(line), " ")
	return marker != "" && marker[0] != '#' && withoutListMarker(marker) == ""
}

// A rulebook carries standing instructions from one summary to the next. A model only points at them: the
// text is copied from the user's message, and stays until the user's own words are shown to have withdrawn it.
type rulebook struct {
	rules, ended []string
	cut          bool // see [Summary.RulesCut]
	// said is all that a quotation may come from, oldest first.
	said []statement
	// doubtful says that the model has had outsiders' text before it, which may have told it to end a rule.
	doubtful bool
}

// newRulebook starts from the earlier summary's rules, for a model that is shown some entries through r.
func newRulebook(d Draft, earlier Summary, entries []Entry, r renderer) *rulebook {
	return &rulebook{
		rules:    slices.Clone(earlier.Rules),
		cut:      earlier.RulesCut,
		said:     slices.Concat(statementsOf(earlier.Rules), statementsOf(earlier.Quotes), d.statements(entries)),
		doubtful: r.showsForeign(d, entries),
	}
}

// summary makes a summary of a model's answer, with the rules that fit in room. It also returns what is left of that.
func (b *rulebook) summary(answer string, room int) (s Summary, left int) {
	s.Text = b.read(parseDigest(answer))
	s.Rules, left = b.fit(room)
	s.RulesCut = b.cut || len(s.Rules) < len(b.rules)
	return s, left
}

// read takes the rules from a digest, and returns its notes. They get each supposed rule that the user never wrote.
func (b *rulebook) read(d digest) string {
	var unconfirmed []string
	for _, quotation := range d.rules {
		key := matchKey(quotation)
		if key == "" || key == "none" {
			continue
		}
		if text, at := b.findRule(quotation); at >= 0 {
			b.add(text, at)
		} else {
			unconfirmed = append(unconfirmed, "Not the user's words, so not a standing instruction: "+quotation)
		}
	}
	notes := slices.Concat(b.readLeadingQuotations(d.notes[:d.leading]), d.notes[d.leading:], unconfirmed)
	for _, line := range d.ended {
		rule, withdrawal, _ := strings.Cut(line, "|")
		b.end(rule, withdrawal)
	}
	return strings.TrimSpace(strings.Join(notes, "\n"))
}

// readLeadingQuotations serves a model that starts with the rules but does not label each. It returns the other lines.
func (b *rulebook) readLeadingQuotations(lines []string) []string {
	const leastKey = 12 // bytes; anything shorter matches by chance
	for i, line := range lines {
		text, whole, at := b.find(line)
		switch {
		case whole && len(matchKey(line)) >= leastKey:
			b.add(text, at)
		case strings.TrimSpace(line) == "":
		default:
			return lines[i:]
		}
	}
	return nil
}

// find returns the user's latest words that hold a quotation, and their index in said, or -1. It prefers a whole match.
func (b *rulebook) find(quotation string) (text string, whole bool, at int) {
	at = -1
	for i, s := range b.said {
		if found, all := s.find(quotation); found != "" && (all || !whole) {
			text, whole, at = found, all, i
		}
	}
	return text, whole, at
}

// findRule is find for a new rule, which a model may have tidied in copying it, as by mending its spelling.
func (b *rulebook) findRule(quotation string) (text string, at int) {
	text, whole, at := b.find(quotation)
	key := matchKey(quotation)
	if !whole && len(key) < shortestPart {
		return "", -1
	}
	if at >= 0 {
		return text, at
	}
	best := leastLikeness
	for i, s := range b.said {
		if sentence, likeness := s.closest(key); likeness >= best {
			text, at, best = sentence, i, likeness
		}
	}
	return text, at
}

// add takes in a rule from said[at]. One that is known moves to the end only if the user has repeated it since the newest.
func (b *rulebook) add(rule string, at int) {
	if !holds(b.rules, rule) {
		b.rules = append(b.rules, rule)
	} else if _, _, newest := b.find(b.rules[len(b.rules)-1]); at > newest {
		b.rules = append(without(b.rules, rule), rule)
	}
}

// holds reports whether one of the rules has text as whole sentences.
func holds(rules []string, text string) bool {
	return slices.ContainsFunc(rules, func(rule string) bool {
		_, whole := newStatement(rule, "").find(text)
		return whole
	})
}

// without removes a rule, which need not name its author as the list does.
func without(rules []string, rule string) []string {
	key := matchKey(rule)
	return slices.DeleteFunc(rules, func(other string) bool {
		words, _, _ := strings.Cut(other, " ("+authorPrefix)
		return key == matchKey(other) || key == matchKey(words)
	})
}

// end removes a rule if the user wrote the withdrawal, and not before the rule's latest statement.
// In doubt it keeps both, so that the model can weigh them, and a later fold can end them.
func (b *rulebook) end(rule, withdrawal string) {
	stated, _, statedAt := b.find(rule)
	withdrawn, whole, withdrawnAt := b.find(withdrawal)
	if statedAt < 0 || withdrawnAt < statedAt {
		return
	}
	certain := whole && !b.doubtful
	if certain {
		b.rules, b.ended = without(b.rules, stated), append(b.ended, stated)
	}
	if !certain || holds(b.rules, stated) { // It may be one sentence of a longer rule.
		b.add(withdrawn, withdrawnAt)
	}
}

// fit returns the newest rules that have room, and how much is left of it. One that is too long by itself displaces no other.
func (b *rulebook) fit(room int) (rules []string, left int) {
	rules = slices.DeleteFunc(slices.Clone(b.rules), func(rule string) bool { return tokens.Estimate(rule) >= room })
	start := len(rules)
	for ; start > 0; start-- {
		size := tokens.Estimate(rules[start-1]) + 1
		if size > room {
			break
		}
		room -= size
	}
	return rules[start:], room
}

// overlooked returns the sentences that read like rules though the model did not point at them. They back up a careless
// model. A long message is passed over, since most of such a one is pasted.
func (b *rulebook) overlooked(said []statement) (quotes []string) {
	const longestTyped = 1000 // bytes
	for _, s := range said {
		for _, each := range s.sentences {
			text := s.text[each.start:each.end]
			if len(s.text) <= longestTyped && ruleStrength(text) == strongRule && !holds(b.rules, text) && !holds(b.ended, text) {
				quotes = append(quotes, s.excerpt(each.start, each.end))
			}
		}
	}
	return quotes
}
