package tool

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/llm"
)

var owner = policy.Policy{Audience: policy.Audience{Owner: true}}

func call(t *testing.T, set *Set, name, arguments string) Result {
	result, err := set.Call(t.Context(), llm.ToolCall{Name: name, Arguments: arguments}, 10_000)
	if err != nil {
		return Result{Text: "Error: " + err.Error()}
	}
	return result
}

func greeter(name string) Tool {
	type input struct {
		Who string `json:"who"`
	}
	return Define(Tool{Name: name, Description: "Greets."}, func(_ context.Context, in input, _ int) (Result, error) {
		return Result{Text: "Hello, " + in.Who}, nil
	})
}

func TestToolsOnDemand(t *testing.T) {
	status := greeter("session_status")
	status.Everyday = true
	set := NewSet(owner, greeter("greet"), status)
	if few, many := fmt.Sprint(set.Definitions()), fmt.Sprint(NewSet(owner, status, greeter("wave"), greeter("greet")).Definitions()); few != many {
		t.Errorf("another on-demand tool changed the request's tools:\n%s\n%s", few, many)
	}
	for _, c := range [][3]string{
		{"tool", `{"name":"greet"}`, "Greets.\nParameters: " + `{"type":"object","properties":{"who":{"type":"string"}},"required":["who"]}`},
		{"tool", `{"name":"greet","arguments":"{\"who\":\"Ana\"}"}`, "Hello, Ana"},
		{"tool", `{"name":"greet","arguments":{"who":"Ana"}}`, "Hello, Ana"},
		{"greet", `{"who":"Ana"}`, "Hello, Ana"},
		{"tool", `{"name":"tool"}`, `Error: there is no tool "tool"; you can use: greet, session_status`},
	} {
		if got := call(t, set, c[0], c[1]).Text; got != c[2] {
			t.Errorf("%s %s gave %q, want %q", c[0], c[1], got, c[2])
		}
	}

	guest := NewSet(policy.Policy{}, greeter("greet"), status)
	if got := call(t, guest, "tool", `{"name":"greet","arguments":{"who":"Ana"}}`); !strings.Contains(got.Text, "only an owner") {
		t.Errorf("a guest got %q", got.Text)
	}
}
