package repair

import (
	"encoding/json"
	"strings"
	"testing"
)

var mended = map[string]string{
	`{"a": 1.0, "b": "\u00e9"}`:            `{"a": 1.0, "b": "\u00e9"}`,
	``:                                     `{}`,
	`null`:                                 `{}`,
	`{"a":[1,2,],"b":"x,}",}`:              `{"a":[1,2],"b":"x,}"}`,
	"{\"a\":\"x\n\ty\"}":                   `{"a":"x\n\ty"}`,
	`{a: 'it\'s "so"', b: True, c: None}`:  `{"a":"it's \"so\"","b":true,"c":null}`,
	`{"a":"grep \"\d+\.\" C:\Users"}`:      `{"a":"grep \"\\d+\\.\" C:\\Users"}`,
	"```json\n{\"a\":1}\n```":              `{"a":1}`,
	`"{\"a\":1,}"`:                         `{"a":1}`,
	`{"a":1}}`:                             `{"a":1}`,
	`{"a":1}<|call|>`:                      `{"a":1}`,
	`{}{"a":1}{"a":1}`:                     `{"a":1}`,
	`{"a":1,"a":2,}`:                       `{"a":1,"a":2}`,
	`{"n":12345678901234567890,}`:          `{"n":12345678901234567890}`,
	`{a:<|"|>x "y" \n<|"|>}`:               `{"a":"x \"y\" \\n"}`,
	`{"a":"cut`:                            "error: stop before the end",
	`{"a":"x"`:                             "error: stop before the end",
	`{"a":1,`:                              "error: stop before the end",
	`{"a":1}{"b":`:                         "error: stop before the end",
	`{"a":1}{"a":2}`:                       "error: several JSON objects",
	`{"a":1},"b":2}`:                       "error: not valid JSON",
	`{"a":"say "hi" now"}`:                 "error: not valid JSON at `hi",
	`{"a":"C:\new\data"}`:                  "error: not valid JSON",
	`{"a":"echo 'it'\''s'"}`:               "error: not valid JSON",
	`{"a":007}`:                            "error: not valid JSON",
	`{"a":1 "b":2}`:                        "error: not valid JSON",
	`["a"]`:                                "error: not a JSON object",
	`"ls -l"`:                              "error: not a JSON object",
	strings.Repeat(`{"a":`, 100) + "true,": "error: not valid JSON",
}

func TestArguments(t *testing.T) {
	for text, want := range mended {
		got, err := Arguments(text)
		cause, fails := strings.CutPrefix(want, "error: ")
		if fails != (err != nil) || fails && !strings.Contains(err.Error(), cause) || !fails && string(got) != want {
			t.Errorf("%s gave %s and %v, want %s", text, got, err, want)
		}
	}
}

func TestNoPartOfArgumentsIsAccepted(t *testing.T) {
	const whole = `{"path":"a}","edits":[{"n":12,"ok":true},],"text":"x\"y"}`
	for size := 1; size < len(whole); size++ {
		if got, err := Arguments(whole[:size]); err == nil {
			t.Errorf("%s was completed as %s", whole[:size], got)
		}
	}
}

const issueSchema = `{"type":"object","required":["id"],"additionalProperties":false,
	"$defs":{"Filter":{"type":"object","properties":{"dueDate":{"type":"string"},"and":{"$ref":"#/$defs/Filter"}}}},
	"properties":{"id":{"type":"integer"},"title":{"type":"string"},"draft":{"type":"boolean"},"any":{},
		"either":{"type":["string","number"]},"state":{"type":"string","enum":["open","closed"]},
		"owner":{"anyOf":[{"type":"integer"},{"type":"null"}]},"labels":{"type":"array","items":{"type":"string"}},
		"filter":{"$ref":"#/$defs/Filter"},
		"headers":{"type":"object","properties":{"etag":{"type":"string"}},"additionalProperties":true}}}`

var fitted = map[string]string{
	`{"id": 7, "any": "1", "either": "2", "title": "{}"}`: `{"id": 7, "any": "1", "either": "2", "title": "{}"}`,
	`{"ID":" 7","title":12.50,"draft":"False"}`:           `{"id":7,"title":"12.50","draft":false}`,
	`{"id":7.0,"owner":"8","state":"OPEN"}`:               `{"id":7,"owner":8,"state":"open"}`,
	`{"id":"7.5","owner":"07","draft":"no"}`:              `{"id":"7.5","owner":"07","draft":"no"}`,
	`{"labels":"bug"}`:                                    `{"labels":["bug"]}`,
	`{"labels":"['a', 2]"}`:                               `{"labels":["a","2"]}`,
	`{"labels":"a, b"}`:                                   `{"labels":"a, b"}`,
	`{"filter":"{\"due_date\":\"May\"}"}`:                 `{"filter":{"dueDate":"May"}}`,
	`{"id":7,"dueDate":"May"}`:                            `{"id":7,"filter":{"dueDate":"May"}}`,
	`{"arguments":{"id":"7"}}`:                            `{"id":7}`,
	`{"id":null,"owner":null,"title":"","state":""}`:      `{"id":null,"owner":null,"title":""}`,
	`{"draft":"","labels":null,"filter":"null"}`:          `{}`,
	`{"id":7,"Id":8,"color":"red"}`:                       `{"id":7,"Id":8,"color":"red"}`,
	`{"headers":{"ETag":1}}`:                              `{"headers":{"ETag":1}}`,
}

func TestFit(t *testing.T) {
	shape := ShapeOf(json.RawMessage(issueSchema))
	for arguments, want := range fitted {
		if got := shape.Fit(json.RawMessage(arguments)); string(got) != want {
			t.Errorf("%s gave %s, want %s", arguments, got, want)
		}
	}
}

func TestToolName(t *testing.T) {
	tools := []string{"exec", "read", "write", "tool", "memory_search", "web_search", "memory__*", "git-hub__*"}
	for written, want := range map[string]string{
		"Read": "read", " read\n": "read", "functions.read:0": "read", "functions exec": "exec", "functionswrite3": "write",
		"default_api.read": "read", "tools/exec": "exec", "exec<|channel|>commentary": "exec", `read" path="a`: "read",
		"WebSearch": "web_search", "memory-search": "memory_search", "memory_serach": "memory_search", "wirte": "write",
		"bash": "exec", "read_file": "read", "ReadTool": "read", "functions.tool": "tool",
		"memory__search": "memory__search", "mcp__git-hub__get_issue": "git-hub__get_issue", "git-hub.get_issue": "git-hub__get_issue",
		"functions.git-hub__list_v2:1": "git-hub__list_v2", "git-hub": "git-hub__*",
		"writ": "", "execute_plan": "", "search": "", "other__read": "", "": "",
	} {
		if got, found := ToolName(written, tools); got != want || found != (want != "") {
			t.Errorf("%q gave %q, want %q", written, got, want)
		}
	}
}

func FuzzArguments(f *testing.F) {
	for text := range mended {
		f.Add(text)
	}
	for text := range fitted {
		f.Add(text)
	}
	shape := ShapeOf(json.RawMessage(issueSchema))
	f.Fuzz(func(t *testing.T, text string) {
		object, err := Arguments(text)
		if err != nil {
			return
		}
		if !json.Valid(object) || object[0] != '{' {
			t.Fatalf("%q gave %s", text, object)
		}
		if fit := shape.Fit(object); !json.Valid(fit) || fit[0] != '{' {
			t.Fatalf("%s was fitted as %s", object, fit)
		}
	})
}
