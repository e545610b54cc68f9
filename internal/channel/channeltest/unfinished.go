package channeltest

import "maps"

// Unfinished holds the text of each preview that a fake service now shows, by its id. A value is never changed, so a log can be copied.
type Unfinished map[string]string

// With returns a copy in which a preview has some text, or is gone if that is "".
func (u Unfinished) With(id, text string) Unfinished {
	next := Unfinished{}
	maps.Copy(next, u)
	next[id] = text
	if text == "" {
		delete(next, id)
	}
	return next
}
