package repair

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/chela-agent/chela/llm"
)

var finder = Finder{Tools: []string{"read", "exec", "tracker__*"}}

// forms has one call, of read with the path a.txt, as each model writes it. A call without a model is in no family's markup.
var forms = []struct{ model, text string }{
	{"qwen3:8b", "<tool_call>\n{\"name\": \"read\", \"arguments\": {\"path\": \"a.txt\"}}\n</tool_call>"},
	{"Hermes-2-Pro", `<tool_call>{'arguments': {'path': 'a.txt'}, 'name': 'read'}</tool_call>`},
	{"nemotron-nano", `<TOOLCALL>[{"name":"read","arguments":"{\"path\":\"a.txt\"}"}]</TOOLCALL>`},
	{"qwen3-coder", "<tool_call>\n<function=read>\n<parameter=path>\na.txt\n</parameter>\n</function>\n</tool_call>"},
	{"qwen3-coder", "<function=read><parameter=path>a.txt</parameter></function>\n</tool_call>"},
	{"seed-oss-36b", "<seed:tool_call><function=read><parameter=path>a.txt</parameter></function></seed:tool_call>"},
	{"claude-opus-4-6", "<function_calls>\n<invoke name=\"read\">\n<parameter name=\"path\">a.txt</parameter>\n</invoke>\n</function_calls>"},
	{"MiniMax-M2.5", `<minimax:tool_call><invoke name="read"><parameter name="path">a.txt</parameter></invoke></minimax:tool_call>`},
	{"MiniMax-M3", strings.ReplaceAll(`<tool_call> <invoke name="read"><path>a.txt</path></invoke></tool_call>`, "<", minimaxPrefix+"<")},
	{"MiniMax-M2", "[TOOL_CALL]\n{tool => \"read\", args => {\n  --path \"a.txt\"\n}}\n[/TOOL_CALL]"},
	{"meta/llama-3.1-8b", `<function=read>{"path":"a.txt"}</function>`},
	{"llama3.3", `<|python_tag|>{"type":"function","name":"read","parameters":{"path":"a.txt"}}<|eom_id|>`},
	{"llama-4-scout", `<|python_start|>[read(path="a.txt")]<|python_end|>`},
	{"mistral-nemo", `[TOOL_CALLS] [{"name":"read","arguments":{"path":"a.txt"},"id":"abcdefghi"}]</s>`},
	{"devstral", `[TOOL_CALLS]read[ARGS]{"path":"a.txt"}`},
	{"ministral-3", `[TOOL_CALLS]read[CALL_ID]abcdefghi[ARGS]{"path":"a.txt"}`},
	{"deepseek-r1", "<｜tool▁calls▁begin｜><｜tool▁call▁begin｜>function<｜tool▁sep｜>read\n```json\n{\"path\":\"a.txt\"}\n```<｜tool▁call▁end｜><｜tool▁calls▁end｜>"},
	{"deepseek-v3.1", `<｜tool▁call▁begin｜>read<｜tool▁sep｜>{"path":"a.txt"}<｜tool▁call▁end｜><｜end▁of▁sentence｜>`},
	{"deepseek-v4-pro", `<｜DSML｜function_calls><｜DSML｜invoke name="read"><｜DSML｜parameter name="path" string="true">a.txt` +
		`</｜DSML｜parameter></｜DSML｜invoke></｜DSML｜function_calls>`},
	{"deepseek-v4-pro", `<| | DSML | | invoke name="read"><| | DSML | | parameter name="path" string="false">"a.txt"` +
		`</| | DSML | | parameter></| | DSML | | invoke></| | DSML | | calls>`},
	{"glm-4.6", "<tool_call>read\n<arg_key>path</arg_key>\n<arg_value>a.txt</arg_value>\n</tool_call>"},
	{"kimi-k2", `<|tool_calls_section_begin|><|tool_call_begin|> functions.read:0 <|tool_call_argument_begin|>{"path":"a.txt"}` +
		`<|tool_call_end|><|tool_calls_section_end|>`},
	{"gpt-oss:20b", `<|start|>assistant<|channel|>commentary to=functions.read <|constrain|>json<|message|>{"path":"a.txt"}<|call|>`},
	{"gpt-oss:20b", `assistantcommentary to=functions.read json{"path":"a.txt"}`},
	{"gemma-4-27b", `<|tool_call>call:read{path:<|"|>a.txt<|"|>}<tool_call|>`},
	{"functiongemma", `<start_function_call>call:read{path:<escape>a.txt<escape>}<end_function_call><start_function_response>`},
	{"lfm2", `<|tool_call_start|>[read(path='a.txt')]<|tool_call_end|>`},
	{"command-a", `<|START_ACTION|>[{"tool_call_id":"0","tool_name":"read","parameters":{"path":"a.txt"}}]<|END_ACTION|>`},
	{"granite3.3", `<|tool_call|>[{"name":"read","arguments":{"path":"a.txt"}}]`},
	{"", `{"name":"read","arguments":{"path":"a.txt"}}`},
	{"", `{"tool_calls":[{"id":"1","type":"function","function":{"name":"read","arguments":"{\"path\":\"a.txt\"}"}}]}`},
	{"", `read({"path":"a.txt"})`},
	{"", `[read(path="a.txt")]`},
	{"", "[read]\n{\"path\":\"a.txt\"}\n[END_TOOL_REQUEST]"},
	{"", "[Tool Call: read (ID: 7)]\nArguments: {\"path\":\"a.txt\"}"},
}

func TestEachFamilysForm(t *testing.T) {
	for _, form := range forms {
		opens, _ := finder.Opens(form.text, true)
		block := finder.Read(form.text)
		call := block.Calls[0]
		name, _ := ToolName(call.Name, finder.Tools)
		arguments, _ := Arguments(call.Arguments)
		if !opens || block.Flaw != Sound || len(block.Calls) != 1 || name != "read" || string(arguments) != `{"path":"a.txt"}` {
			t.Errorf("%s gave %v, %+v", form.text, opens, block)
		}
		if call.Markup.NativeTo(form.model) != (form.model != "") || call.Markup.NativeTo("qwen/gpt-5") {
			t.Errorf("%s is taken for the markup of %v", form.text, call.Markup)
		}
	}
}

func TestNoPartOfACallIsSound(t *testing.T) {
	for _, form := range forms {
		for size := 1; size <= strings.Index(form.text, "a.txt")+len("a.txt"); size++ {
			part := form.text[:size]
			if opens, wait := finder.Opens(part, false); !opens && !wait {
				t.Errorf("%q would be shown", part)
			}
			if block := finder.Read(part); block.Flaw == Sound {
				t.Errorf("%q gave %+v", part, block)
			}
		}
	}
}

func TestRead(t *testing.T) {
	const call = `<tool_call>{"name":"a","arguments":{}}</tool_call>`
	for text, want := range map[string]struct {
		calls string
		flaw  Flaw
	}{
		call + "\n" + `<tool_call>{"name":"b","x":1}</tool_call>`:                       {`a{} b{"x":1}`, Sound},
		`<tool_call>{"name":"a","arguments":{"x":1},"y":2}</tool_call>`:                 {`a{"x":1,"y":2}`, Sound},
		`<tool_call>{"name":"a","arguments":{"x":"</tool_call>"}}</tool_call>`:          {`a{"x":"</tool_call>"}`, Sound},
		"<invoke name=\"a\"><parameter name=\"x\"> <b>&amp;</b>\n</parameter></invoke>": {`a{"x":" <b>&amp;</b>\n"}`, Sound},
		`<tool_call>a</tool_call>`:                                         {`a{}`, Sound},
		`<|python_tag|>[a(x=[1, 2]), b()]`:                                 {`a{"x":[1,2]} b{}`, Sound},
		call + "\n<tool_response>42</tool_response> It is 42.":             {`a{}`, Sound},
		call + "\nThat is the form.":                                       {`a{}`, AmidProse},
		call + `<tool_call>{"name":"b","arguments":{"x`:                    {`a{} b`, Unfinished},
		`<tool_call>{"name":"a","arguments":{}}`:                           {`a`, Unfinished},
		`<function=a><parameter=x>1<parameter=y>2</parameter></function>`:  {`a`, Malformed},
		`<tool_call>{"name":"a","arguments":{"x":"say "hi""}}</tool_call>`: {`a`, Malformed},
		"```tool_code\nprint(read(path='a'))\n```":                         {`read`, Malformed},
	} {
		block := finder.Read(text)
		var calls []string
		for _, c := range block.Calls {
			calls = append(calls, c.Name+c.Arguments)
		}
		if got := strings.Join(calls, " "); got != want.calls || block.Flaw != want.flaw {
			t.Errorf("%s gave %s with flaw %d, want %v", text, got, block.Flaw, want)
		}
	}
}

func TestJSONThatWasAskedFor(t *testing.T) {
	for message, want := range map[string]bool{
		"Answer in JSON.": true, "用json回答": true, `Reply as {"name":…,"arguments":…}`: true,
		"What is in config.json?": false, "Open the JSON file.": false, "Read a.txt": false,
	} {
		request := llm.Request{Messages: []llm.Message{
			{Role: llm.User, Text: "Give me JSON."}, {Role: llm.Assistant, Text: "{}"}, {Role: llm.User, Text: message},
			{Role: llm.Assistant, Calls: []llm.ToolCall{{Name: "read"}}}, {Role: llm.ToolResult, Text: "some JSON"},
		}}
		if opens, _ := NewFinder(request, finder.Tools).Opens(`{"name":"read","arguments":{}}`, true); opens == want {
			t.Errorf("after %q, JSON is taken for a call: %v", message, opens)
		}
	}
}

func FuzzMarkup(f *testing.F) {
	for _, form := range forms {
		f.Add(form.text, byte(20))
	}
	f.Fuzz(func(t *testing.T, text string, size byte) {
		opens, _ := finder.Opens(text, true)
		if early, wait := finder.Opens(text[:min(int(size), len(text))], false); !wait && early != opens {
			t.Fatalf("the first %d bytes of %q gave %v, and the whole %v", size, text, early, opens)
		}
		block := finder.Read(text)
		if len(block.Calls) == 0 || !strings.HasPrefix(text, block.Text) || opens && block.Text == "" {
			t.Fatalf("%q gave %+v", text, block)
		}
		for _, call := range block.Calls {
			if block.Flaw == Sound && (call.Name == "" || !json.Valid([]byte(call.Arguments))) {
				t.Fatalf("%q gave %+v", text, call)
			}
		}
	})
}
