package repair

import (
	"slices"
	"strings"

	"github.com/chela-agent/chela/llm"
)

// maxOpeningBytes bounds the look ahead that decides whether a call begins.
const maxOpeningBytes = 400

// A Finder finds calls in the text of a reply. The zero value finds those that have markup.
type Finder struct {
	// Tools are the names by which a call without markup is told from an answer: bare JSON, or name(…).
	// One that ends in "*" stands for all with its prefix.
	Tools []string
}

// A Block is a run of calls that a model wrote as text.
type Block struct {
	Text  string // as it was written
	Calls []Call // at least one
	Flaw  Flaw
}

// A Call is one call of a [Block]. If the block has a flaw, its last call may lack a name or arguments.
type Call struct {
	Name      string
	Arguments string
	Markup    Markup
	Text      string // as it was written; "" for one that could not be read
}

// A Flaw is why none of a block's calls may run.
type Flaw int

// The flaws.
const (
	Sound      Flaw = iota
	Unfinished      // the text ends inside a call
	Malformed       // a call cannot be read
	AmidProse       // it is part of a sentence, or the reply goes on after it, so it may be an example
)

// Opens reports whether a call begins at the start of a text. If more text may come, and would settle that, it reports
// that it must wait.
func (f Finder) Opens(text string, last bool) (opens, wait bool) {
	r := reader{scanner: scanner{text: text[:min(len(text), maxOpeningBytes)]}, tools: f.Tools, last: last || len(text) >= maxOpeningBytes}
	r.element()
	return r.certain, !r.certain && r.short && !r.last
}

// Read returns the block with which the rest of a reply starts, according to [Finder.Opens]. One that cannot be read to its end
// takes all of the text.
func (f Finder) Read(text string) Block {
	r := reader{scanner: scanner{text: text}, tools: f.Tools, last: true}
	end := 0
	for {
		r.certain, r.short, r.name = false, false, ""
		if !r.element() {
			break
		}
		end = r.at
		r.takeAll(";", " ", "\t", "\r", "\n")
	}
	if r.certain || len(r.calls) == 0 {
		block := Block{Text: text, Calls: append(r.calls, Call{Name: r.name}), Flaw: Malformed}
		if r.short {
			block.Flaw = Unfinished
		}
		return block
	}
	r.at = end
	if r.onlyNoiseFollows() {
		return Block{Text: text, Calls: r.calls}
	}
	return Block{Text: text[:end], Calls: r.calls, Flaw: AmidProse}
}

// IsExample reports whether a block can be shown as one: the reply goes on after it, it names no tool, and it has no control token.
func (f Finder) IsExample(block Block) bool {
	r := reader{tools: f.Tools}
	namesTool := slices.ContainsFunc(block.Calls, func(call Call) bool { return r.isTool(call.Name) })
	return block.Flaw == AmidProse && !namesTool && !hasToken(block.Text)
}

// A reader parses the calls of a block.
type reader struct {
	scanner
	tools []string
	last  bool // no more text will come
	calls []Call

	name string // of the call that is being read, once that is known
	// certain says that what is being read is a call, even if it turns out to be a broken one.
	certain bool
}

// commit notes that the text so far can only be a call, unless that rests on text that is yet to come.
func (r *reader) commit() { r.certain = r.certain || r.last || !r.short }

// commitUnlessProse is commit for the place after an opening mark, which a sentence may be speaking of.
func (r *reader) commitUnlessProse() {
	start := r.at
	attached := isLetter(r.peek())
	r.skipSpace()
	if attached || r.ended() || r.has("{", "[", "<", minimaxPrefix) {
		r.commit()
	}
	r.at = start
}

// opensWith consumes one of the marks with which a call begins.
func (r *reader) opensWith(marks ...string) bool {
	found := r.take(marks...)
	if found {
		r.commitUnlessProse()
	}
	return found
}

// onlyNoiseFollows reports whether the rest is control tokens, or a result that the model has made up for its call.
func (r *reader) onlyNoiseFollows() bool {
	invented := r.takeAfterSpace("<tool_response>", "<tool_result", "<function_results>", "<|tool_response>", "<start_function_response>",
		"<|observation|>", "<｜tool▁outputs▁begin｜>", "[TOOL_RESULT", "[Tool Result")
	r.skipTokens()
	r.take("</final>")
	r.skipSpace()
	return invented || r.ended()
}

// element reads a call, or one of the marks that enclose calls.
func (r *reader) element() bool {
	forms := [...]func(*reader) bool{(*reader).tokenCall, (*reader).bracketCall, (*reader).tagged, (*reader).harmony, (*reader).bare}
	for _, read := range forms {
		start, known := r.at, len(r.calls)
		if read(r) {
			written := r.text[start:r.at]
			for i := known; i < len(r.calls); i++ {
				r.calls[i].Text = written
			}
			return true
		}
		r.at, r.calls = start, r.calls[:known]
		if r.certain {
			return false
		}
	}
	return false
}

// tokenCall reads the forms that are made of control tokens.
func (r *reader) tokenCall() bool {
	switch {
	case r.opensWith("<|tool_calls_section_begin|>", "<｜tool▁calls▁begin｜>"):
		return true
	case r.take("<|tool_calls_section_end|>", "<｜tool▁calls▁end｜>"):
		return len(r.calls) > 0
	case r.opensWith("<|tool_call_begin|>"):
		return r.named(kimi, "<|tool_call_argument_begin|>") && r.takeAfterSpace("<|tool_call_end|>")
	case r.opensWith("<｜tool▁call▁begin｜>"):
		r.take("function<｜tool▁sep｜>")
		return r.named(deepSeek, "<｜tool▁sep｜>") && r.takeAfterSpace("<｜tool▁call▁end｜>")
	case r.opensWith("<|tool_call>", "<start_function_call>"):
		r.takeAfterSpace("call:")
		return r.named(gemma) && r.takeAfterSpace("<tool_call|>", "<end_function_call>")
	case r.opensWith("<|python_tag|>"):
		return r.anyCalls(llama)
	case r.opensWith("<|python_start|>"):
		return r.anyCalls(llama) && r.takeAfterSpace("<|python_end|>")
	case r.opensWith("<|tool_call_start|>"):
		return r.anyCalls(liquid) && r.takeAfterSpace("<|tool_call_end|>")
	case r.opensWith("<|START_ACTION|>"):
		return r.anyCalls(cohere) && r.takeAfterSpace("<|END_ACTION|>")
	case r.opensWith("<|tool_call|>"):
		ok := r.anyCalls(granite)
		r.takeAfterSpace("<|/tool_call|>")
		return ok
	}
	return false
}

// bracketCall reads the forms that start with a word in square brackets.
func (r *reader) bracketCall() bool {
	switch {
	case r.opensWith("[TOOL_CALLS]"):
		return r.anyCalls(mistral)
	case r.opensWith("[TOOL_CALL]"):
		return r.anyCalls(minimaxBrackets) && r.takeAfterSpace("[/TOOL_CALL]")
	case r.take("[Tool Call:", "[tool:"): // These imitate the transcripts that some runtimes show to a model.
		r.readName()
		r.takeWhile(func(b byte) bool { return b != ']' && b != '\n' })
		if !r.take("]") {
			return false
		}
		r.takeAfterSpace("Arguments:")
	case r.take("[") && r.toolName() && r.take("]"):
	default:
		return false
	}
	ok := r.arguments(Markup{})
	r.takeAfterSpace("[END_TOOL_REQUEST]", "[/"+r.name+"]")
	return ok
}

// harmony reads a call of gpt-oss, of whose tokens a server may have taken out any.
func (r *reader) harmony() bool {
	r.takeAll("<|start|>", "assistant", "<|channel|>", "commentary", "analysis")
	r.take(" ")
	if !r.take("to=") || !r.readName() {
		return false
	}
	r.takeAll(" ", "<|channel|>", "commentary", "<|constrain|>", "json", "code", "<|message|>")
	ok := r.arguments(harmony)
	r.take("<|call|>")
	return ok
}

// bare reads a call that has no markup, which counts as one only if it names a tool.
func (r *reader) bare() bool {
	if len(r.tools) == 0 {
		return false
	}
	if r.take("```tool_code") { // Gemini and Gemma write Python here. It is in a code block, so it is never read as a call.
		r.commit()
		r.takeAfterSpace("print(")
		r.readName()
		return false
	}
	if r.startsEnvelope(r.isTool) {
		r.commit()
		return r.envelopes(Markup{})
	}
	start := r.at
	r.take("[")
	isCall := r.toolName() && (r.has("{", "({") || r.take("(") && r.takeWhile(isWordByte) != "" && r.take("="))
	r.at = start
	if isCall {
		r.commit()
	}
	return isCall && r.anyCalls(Markup{})
}

// toolName reads the name of a tool. It looks no further than it must, so that other words are not held back.
func (r *reader) toolName() bool {
	r.take("functions.", "default_api.")
	start := r.at
	known := slices.ContainsFunc(r.tools, func(name string) bool {
		r.at = start
		return r.take(strings.TrimSuffix(name, "*")) && (isServer(name) || !isLetter(r.peek()))
	})
	r.at = start
	return known && r.readName() && r.isTool(r.name)
}

func (r *reader) isTool(name string) bool {
	_, found := ToolName(name, r.tools)
	return found
}

func (r *reader) readName() bool {
	r.skipSpace()
	r.name = r.takeWhile(isNameByte)
	return r.name != ""
}

// NewFinder returns the finder for the reply to a request that offers these tools. If the user has asked for JSON, then JSON is
// the answer, whatever it looks like.
func NewFinder(request llm.Request, tools []string) Finder {
	for _, m := range slices.Backward(request.Messages) {
		if m.Role == llm.Assistant && len(m.Calls) == 0 {
			break // It ended the turn before.
		}
		if m.Role == llm.User && asksForJSON(m.Text) {
			return Finder{}
		}
	}
	return Finder{Tools: tools}
}

// asksForJSON reports whether a message speaks of JSON other than as the type of a file, or shows the keys of a call.
func asksForJSON(text string) bool {
	text = strings.ToLower(text)
	if strings.Contains(text, `"arguments"`) || strings.Contains(text, `"parameters"`) {
		return true
	}
	for {
		before, after, found := strings.Cut(text, "json")
		if !found {
			return false
		}
		inPath := strings.HasSuffix(before, ".") || strings.HasSuffix(before, "/")
		if !inPath && !strings.HasPrefix(after, " file") {
			return true
		}
		text = after
	}
}
