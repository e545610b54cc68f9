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

// events writes a server-sent event stream.
type events struct{ w http.ResponseWriter }

func (e events) data(data []byte) {
	fmt.Fprintf(e.w, "data: %s\n\n", data)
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
