package policy

// A Limit holds one run, and any that it starts, to some of the tools that it would otherwise have.
type Limit struct {
	// Tools are names, globs and groups. An empty list allows none.
	Tools []string
	// By names the setting, for reasons.
	By string
}

// GuestTools are all that someone other than an owner may use.
var GuestTools = []string{"read", "session_status", "memory_search"}

func (l *Limit) layer() layer {
	return layer{allow: append([]string{""}, l.Tools...), allowBy: l.By} // The name of no tool keeps an empty list from allowing all.
}
