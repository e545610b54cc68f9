package window_test

import (
	"encoding/json"
	"fmt"
	"log"
	"time"

	"github.com/chela-agent/chela/llm"
	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/window"
)

// send stands for a call of any SDK. This model always agrees, and all of its input is a cache hit.
func send(r llm.Request) (llm.Response, error) {
	return llm.Response{Message: llm.Message{Text: "OK."}, Usage: llm.Usage{CacheRead: window.Estimate(r)}}, nil
}

// An addition to the prompt travels as a notice, and the cache stays warm. A retraction rebuilds the head.
func Example() {
	var w window.Window
	now := time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC)
	for _, rules := range []string{"Be brief.", "Be brief.\nUse metric units.", "Use metric units."} {
		d := window.Draft{Model: llm.Model{Provider: "anthropic", ID: "claude", API: llm.AnthropicMessages}}.Build(prompt.Params{
			Identity: "You are Ada.",
			Sections: []prompt.CustomSection{{Name: "Rules", Body: rules}},
		})
		w.Begin(d, window.Input{Text: "How far is it?"}, now)
		request, err := w.Next(d, send)
		if err != nil {
			log.Fatal(err)
		}
		answer, err := send(request)
		if err != nil {
			log.Fatal(err)
		}
		observed := w.Record(d, request, answer, now)
		fmt.Printf("%s\ncause of a miss: %q\n\n", request.Messages[len(request.Messages)-1].Text, observed.Cause)
		now = now.Add(time.Minute)
	}
	// Output:
	// [Mon 2027-03-01 09:00] How far is it?
	// cause of a miss: "first turn"
	//
	// <chela:notice>
	// Added to Rules:
	// Use metric units.
	// </chela:notice>
	// [Mon 2027-03-01 09:01] How far is it?
	// cause of a miss: ""
	//
	// [Mon 2027-03-01 09:02] How far is it?
	// cause of a miss: "Rules changed"
}

// A conversation outlives its process as JSON.
func ExampleWindow_MarshalJSON() {
	var w, restored window.Window
	w.Begin(window.Draft{}.Build(prompt.Params{}), window.Input{Text: "Hello"}, time.Date(2027, time.March, 1, 9, 0, 0, 0, time.UTC))
	saved, err := json.Marshal(w)
	if err != nil {
		log.Fatal(err)
	}
	if err := json.Unmarshal(saved, &restored); err != nil {
		log.Fatal(err)
	}
	fmt.Println(restored.Request().Messages[0].Text)
	// Output: [Mon 2027-03-01 09:00] Hello
}
