package meter

import "slices"

// playBare prices the day for a client with no instructions and no tools of its
// own: the user's files, each skill's name and description, and the whole
// history, append-only, with the default five-minute cache.
func playBare(s script, biller biller) Report {
	history := []block{{role: "system", text: s.essentials, ttl: shortTTL}}
	add := func(role, text string) { history = append(history, block{role: role, text: text}) }
	played := make([]playedTurn, len(s.turns))
	for i, t := range s.turns {
		send := func(text string) {
			add("user", text)
			r := request{blocks: slices.Clone(history)}
			r.blocks[len(history)-1].ttl = shortTTL
			played[i].steps = append(played[i].steps, r)
			played[i].charges = append(played[i].charges, biller.charge(r, t.at))
		}
		send(t.remember + t.message)
		if t.read != "" {
			add("assistant", "read "+t.read)
			send(s.files[t.read])
		}
		add("assistant", t.reply)
		played[i].printed = t.reply
	}
	return score(s, played)
}
