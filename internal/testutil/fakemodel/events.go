package fakemodel

import (
	"encoding/json"
	"fmt"
	"net/http"
)

// An object is JSON that is only written.
type object map[string]any

func encode(v any) []byte {
	data, err := json.Marshal(v)
	if err != nil {
		panic(err)
	}
	return data
}

// events writes a stream, which is one of server-sent events unless it is written raw.
type events struct{ w http.ResponseWriter }

func (e events) data(data []byte) { e.raw(fmt.Appendf(nil, "data: %s\n\n", data)) }

func (e events) raw(data []byte) {
	_, _ = e.w.Write(data)
	_ = http.NewResponseController(e.w).Flush() // it fails only if the client left
}

// named sends an event that gives its type twice, as Messages and Responses do.
func (e events) named(name string, o object) {
	o["type"] = name
	fmt.Fprintf(e.w, "event: %s\n", name)
	e.data(encode(o))
}

// halves splits text, so that a client has to join it.
func halves(text string) []string {
	runes := []rune(text)
	return []string{string(runes[:len(runes)/2]), string(runes[len(runes)/2:])}
}
