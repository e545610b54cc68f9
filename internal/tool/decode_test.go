package tool

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"github.com/chela-agent/chela/internal/testutil/golden"
	"github.com/chela-agent/chela/internal/testutil/property"
)

// sampleInput has every tag, and every kind of field.
type sampleInput struct {
	Action string            `json:"action" oneof:"add list"`
	Name   string            `json:"name,omitempty" alias:"title" for:"add" max:"5"`
	Count  int               `json:"count,omitempty" for:"list" max:"20"`
	Force  *bool             `json:"force,omitempty"`
	Kinds  []string          `json:"kinds,omitempty" oneof:"a b"`
	Env    map[string]string `json:"env,omitempty"`
	Job    *struct {
		Zone  string `json:"tz,omitempty" alias:"timezone"`
		Wake  string `json:"wake,omitempty" oneof:"now" unsupported:"it never waits"`
		Steps []struct {
			Text string `json:"text"`
		} `json:"steps,omitempty"`
	} `json:"job,omitempty" for:"add"`
	Pty bool `json:"pty,omitempty" unsupported:"there is none"`
}

const sampleCalls = `{"action":"add","title":"Tea","force":false,"job":{"timezone":"UTC","wake":"now","steps":[{"text":""}]}}
	{"Action":"LIST","COUNT":20,"kinds":["B"],"env":{"A":""}}
	{"action":"list","name":"","count":"","force":null,"kinds":[],"env":{},"job":{"tz":"","steps":[]},"pty":false,"x":null,"y":{"z":[]}}
	{"action":"add","name":"Tea","title":"Tea","Name":"","count":0}
	{"action":"add","color":"red","dryRun":false}
	{"action":"add","job":{"zone":"UTC","steps":[{"text":"a"},{"txt":"b"}]}}
	{"action":"add","name":"Tea","title":"Milk"}
	{"action":"add","name":"Tea","Name":"Milk"}
	{"action":"add","action":"list","count":3,"count":0}
	{"action":"add","job":{"tz":"UTC","tz":"CET"},"env":{"A":"1","A":"2","B":null}}
	{"action":"list","title":"Tea","job":{"tz":"UTC"}}
	{"action":"drop","name":"Tea"}
	{"action":""}
	{"action":null}
	{"action":"list","kinds":["a","c"],"count":21}
	{"action":"list","count":-1}
	{"action":"list","count":1.5,"force":"no","kinds":"a","job":[1]}
	{"action":"add","name":"Coffee","pty":true,"job":{"wake":"later"}}
	{"a":1,"b":1,"c":1,"d":1,"e":1,"f":1,"g":1}
	{"action":"add"} {"name":"Tea"}
	["add"]`

func TestDecode(t *testing.T) {
	var got strings.Builder
	fmt.Fprintf(&got, "%s\n\n", schemaOf[sampleInput]([]string{"env"}))
	for line := range strings.Lines(sampleCalls) {
		var in sampleInput
		err := decode(line, &in)
		outcome, _ := json.Marshal(in)
		if err != nil {
			outcome = []byte("error: " + err.Error())
		}
		fmt.Fprintf(&got, "%s\n\t%s\n", strings.TrimSpace(line), outcome)
	}
	golden.Check(t, "decode.txt", got.String())
}

// Whatever keys a call has, at any depth, each of its values is stored or the call fails.
func TestNoValueIsDropped(t *testing.T) {
	keys := rapid.SampledFrom([]string{"name", "Name", "title", "tz", "timezone", "text", "other"})
	property.Check(t, func(t *rapid.T) {
		var values []string
		some := func() string {
			var text string
			for _, key := range rapid.SliceOfN(keys, 0, 2).Draw(t, "keys") {
				values = append(values, fmt.Sprint("v", len(values)))
				text += fmt.Sprintf(",%q:%q", key, values[len(values)-1])
			}
			return text
		}
		action := rapid.SampledFrom([]string{"add", "list"}).Draw(t, "action")
		arguments := fmt.Sprintf(`{"action":%q%s,"env":{"":""%s},"job":{"tz":null%s}}`, action, some(), some(), some())
		var in sampleInput
		if decode(arguments, &in) != nil {
			return
		}
		stored, _ := json.Marshal(in)
		for _, value := range values {
			if !strings.Contains(string(stored), value) {
				t.Fatalf("%s gave %s, without %s", arguments, stored, value)
			}
		}
	})
}

const sampleSchema = `{"type":"object","additionalProperties":false,"required":["id"],
	"$defs":{"Label":{"additionalProperties":false,"properties":{"name":{"type":"string"}}}},
	"properties":{"id":{"type":"integer"},"any":true,"open":{"properties":{"repo":{}}},
		"tagged":{"additionalProperties":false,"patternProperties":{"^x-":{}}},
		"labels":{"anyOf":[{"type":"array","items":{"$ref":"#/$defs/Label"}},{"type":"null"}]}}}`

func TestMCPArguments(t *testing.T) {
	for arguments, want := range map[string]string{
		`{"id": 12345678901234567890, "any": [1.0, {"a": null}]}`: `{"id":12345678901234567890,"any":[1.0,{"a":null}]}`,
		`{"id":"7","open":{"more":1},"tagged":{"x-a":""}}`:        `{"id":7,"open":{"more":1},"tagged":{"x-a":""}}`,
		`{"id":7,"id":7,"extra":null,"labels":[{"color":""}]}`:    `{"id":7,"labels":[{}]}`,
		`{"ID":7}`:  `{"id":7}`,
		`{"key":7}`: "there is no parameter key; id is missing",
		`{"id":7,"open":{"repo":"a","Repo":"b"}}`:          "open.Repo is spelled repo, and can be given only once",
		`{"id":7,"labels":[{"name":"a"},{"color":"red"}]}`: "there is no parameter labels[1].color",
		`{"id":7,"open":{"Repo":"a"}}`:                     `{"id":7,"open":{"repo":"a"}}`,
		`{"id":7,"any":{"a":1,"a":2}}`:                     "any.a is given twice, with different values",
	} {
		got, err := checkArguments(json.RawMessage(sampleSchema), false, arguments)
		if err != nil {
			got = []byte(err.Error())
		}
		if string(got) != want {
			t.Errorf("%s gave %s, want %s", arguments, got, want)
		}
	}
}

func FuzzArguments(f *testing.F) {
	for line := range strings.Lines(sampleCalls) {
		f.Add(line)
	}
	f.Add(`{"id":7,"labels":[{"name":"a"}]}`)
	f.Add(`null`)
	f.Fuzz(func(t *testing.T, arguments string) {
		var in sampleInput
		if decode(arguments, &in) == nil && (in.Action != "add" && in.Action != "list" || in.Count < 0 || in.Pty) {
			t.Errorf("%s was accepted as %+v", arguments, in)
		}
		sent, err := checkArguments(json.RawMessage(sampleSchema), false, arguments)
		if err == nil && !json.Valid(sent) {
			t.Errorf("%s was sent as %s", arguments, sent)
		}
	})
}
