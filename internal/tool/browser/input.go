package browser

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/tool"
)

// input has OpenClaw's names, so that skills which were written for it work.
type input struct {
	Action string `json:"action"`
	request
	// Request is the other way to give the arguments of act.
	Request *request `json:"request,omitempty"`

	Profile   string `json:"profile,omitempty"`
	Label     string `json:"label,omitempty" max:"40"`
	TargetURL string `json:"targetUrl,omitempty"`

	Query       string `json:"query,omitempty" alias:"filter"`
	Interactive bool   `json:"interactive,omitempty"`
	URLs        bool   `json:"urls,omitempty"`
	Offset      int    `json:"offset,omitempty"`
	MaxChars    int    `json:"maxChars,omitempty"`
	Mode        string `json:"mode,omitempty" oneof:"efficient"`
	Frame       string `json:"frame,omitempty"`
	Limit       int    `json:"limit,omitempty"`
	Level       string `json:"level,omitempty"`
	Clear       bool   `json:"clear,omitempty"`

	FullPage   bool     `json:"fullPage,omitempty"`
	Type       string   `json:"type,omitempty" oneof:"png jpeg"`
	Path       string   `json:"path,omitempty"`
	Paths      []string `json:"paths,omitempty"`
	Accept     *bool    `json:"accept,omitempty"`
	PromptText string   `json:"promptText,omitempty"`

	// There is one place for the browser, and one form of snapshot, which is flat and compact, and has refs that last.
	Target  string `json:"target,omitempty" oneof:"host sandbox" unsupported:"the browser runs where chela does"`
	Format  string `json:"snapshotFormat,omitempty" alias:"format" oneof:"ai aria"`
	Refs    string `json:"refs,omitempty" oneof:"role aria"`
	Compact bool   `json:"compact,omitempty"`
	Depth   int    `json:"depth,omitempty"`
	Labels  bool   `json:"labels,omitempty" unsupported:"take a snapshot for the refs"`
	Node    string `json:"node,omitempty" unsupported:"the browser runs where chela does"`
}

// unlisted are the parameters that the tool's description leaves out.
const unlisted = "request actions stopOnError targetUrl mode frame level snapshotFormat refs compact depth delayMs loadState"

// A request is one step or, if its kind is batch, several.
type request struct {
	step
	Actions     []step `json:"actions,omitempty"`
	StopOnError *bool  `json:"stopOnError,omitempty"`
}

// A step is one thing that is done on a page.
type step struct {
	Kind     string `json:"kind,omitempty"`
	TargetID string `json:"targetId,omitempty" alias:"tabId tab"`
	URL      string `json:"url,omitempty"`
	Ref      string `json:"ref,omitempty" alias:"inputRef"`
	Selector string `json:"selector,omitempty" alias:"element"`

	Text   *string  `json:"text,omitempty"`
	Submit bool     `json:"submit,omitempty"`
	Slowly bool     `json:"slowly,omitempty"`
	Key    string   `json:"key,omitempty"`
	Values []string `json:"values,omitempty"`
	Fields []field  `json:"fields,omitempty"`

	DoubleClick bool     `json:"doubleClick,omitempty"`
	Button      string   `json:"button,omitempty" oneof:"left right middle"`
	Modifiers   []string `json:"modifiers,omitempty"`
	X           float64  `json:"x,omitempty"`
	Y           float64  `json:"y,omitempty"`
	StartRef    string   `json:"startRef,omitempty"`
	EndRef      string   `json:"endRef,omitempty"`
	Width       int      `json:"width,omitempty" max:"4096"`
	Height      int      `json:"height,omitempty" max:"4096"`

	TextGone  string `json:"textGone,omitempty"`
	LoadState string `json:"loadState,omitempty" oneof:"load domcontentloaded networkidle"`
	Fn        string `json:"fn,omitempty"`
	TimeMs    int    `json:"timeMs,omitempty" max:"60000"`
	DelayMs   int    `json:"delayMs,omitempty" max:"5000"`
	TimeoutMs int    `json:"timeoutMs,omitempty" max:"120000"`
}

// A field is one entry of a form.
type field struct {
	Ref   string        `json:"ref"`
	Value tool.JSONText `json:"value,omitempty" alias:"text"`
	// Type is the kind of field, which the page itself tells.
	Type string `json:"type,omitempty"`
}

func (s step) text() string {
	if s.Text == nil {
		return ""
	}
	return *s.Text
}

// click returns a plain click on the step's element.
func (s step) click() step { return step{Kind: "click", Ref: s.Ref, Selector: s.Selector} }

// entries returns the fields that a step types in, each as a step of the kind type.
func (s step) entries() (entries []step) {
	if s.Kind == "type" {
		return []step{s}
	}
	for _, f := range s.Fields {
		entries = append(entries, step{Ref: f.Ref, Text: new(string(f.Value))})
	}
	return entries
}

// A verb is an action or a kind of step, with the arguments that it takes. Those that end in "!" are required.
type verb struct{ name, takes string }

func actions() []verb {
	return []verb{
		{"open", "url! label"}, {"navigate", "url!"}, {"tabs", ""}, {"focus", ""}, {"close", ""}, {"act", "request"},
		{"snapshot", "query interactive urls offset limit maxChars mode ref selector frame depth"},
		{"text", "ref selector offset maxChars"}, {"screenshot", "ref selector fullPage type path"}, {"pdf", "path"},
		{"upload", "paths! ref selector"}, {"download", "ref selector path"}, {"waitfordownload", "path"}, {"dialog", "accept! promptText"},
		{"console", "level query limit clear"}, {"errors", "query limit clear"}, {"requests", "query limit clear"},
		{"status", ""}, {"doctor", ""}, {"profiles", ""}, {"start", ""}, {"stop", ""},
	}
}

func kinds() []verb {
	const clicks = "doubleClick button modifiers delayMs"
	return []verb{
		{"click", "ref selector " + clicks}, {"type", "ref selector text! submit slowly"}, {"press", "key! ref selector delayMs"},
		{"select", "ref selector values!"}, {"fill", "fields! submit"}, {"hover", "ref selector"}, {"scrollIntoView", "ref selector"},
		{"drag", "startRef! endRef!"}, {"clickCoords", "x y " + clicks}, {"resize", "width! height!"}, {"back", ""},
		{"wait", "timeMs text textGone selector url loadState fn"}, {"evaluate", "fn! ref selector"}, {"batch", "actions! stopOnError"},
		{"close", ""},
	}
}

func findVerb(verbs []verb, name string) (verb, bool) {
	at := slices.IndexFunc(verbs, func(v verb) bool { return strings.EqualFold(v.name, name) })
	if at < 0 {
		return verb{}, false
	}
	return verbs[at], true
}

func namesOf(verbs []verb) string {
	names := make([]string, len(verbs))
	for i, v := range verbs {
		names[i] = v.name
	}
	return strings.Join(names, ", ")
}

// check returns an error if arguments, a struct, lacks one that the verb needs or has one that it would ignore.
func (v verb) check(arguments any) error {
	const always = "action kind targetId timeoutMs profile target snapshotFormat refs compact"
	var given map[string]json.RawMessage
	data, _ := json.Marshal(arguments) // It was decoded from JSON.
	_ = json.Unmarshal(data, &given)
	for name := range strings.FieldsSeq(v.takes + " " + always) {
		name, required := strings.CutSuffix(name, "!")
		if required && given[name] == nil {
			return fmt.Errorf("%s needs %s", v.name, name)
		}
		delete(given, name)
	}
	for _, name := range slices.Sorted(maps.Keys(given)) {
		if value := string(given[name]); value != `""` && value != "false" { // Some models fill in every argument.
			takes := cmp.Or(strings.Join(strings.Fields(strings.ReplaceAll(v.takes, "!", "")), ", "), "nothing more")
			return fmt.Errorf("%s does not use %s; it takes %s", v.name, name, takes)
		}
	}
	return nil
}

// normalize brings the several ways to write a call to one, in which a step's arguments stand beside the action, and checks it.
func (in *input) normalize() error {
	if in.URL != "" && in.TargetURL != "" && in.URL != in.TargetURL {
		return errors.New("url and targetUrl differ; give one")
	}
	in.URL, in.TargetURL = cmp.Or(in.URL, in.TargetURL), ""
	action, isAction := findVerb(actions(), in.Action)
	_, isKind := findVerb(kinds(), in.Action)
	switch {
	case isAction:
	case isKind && in.Kind == "":
		action, in.Kind = verb{name: "act"}, in.Action
	default:
		return fmt.Errorf("action must be one of %s, not %.40q", namesOf(actions()), in.Action)
	}
	in.Action = action.name
	if in.Action != "act" {
		if in.Kind != "" {
			return fmt.Errorf("%s does not use kind; only act does", in.Action)
		}
		return action.check(in)
	}
	if in.Request != nil { // Its arguments are laid over those beside it.
		data, _ := json.Marshal(in.Request) // It was decoded from JSON.
		_ = json.Unmarshal(data, &in.request)
		in.Request = nil
	}
	if err := checkKind(&in.Kind, in); err != nil {
		return err
	}
	return in.checkBatch()
}

func (in *input) checkBatch() error {
	for i := range in.Actions {
		s := &in.Actions[i]
		err := checkKind(&s.Kind, s)
		if err == nil && (s.Kind == "close" || s.TargetID != "" && s.TargetID != in.TargetID) {
			err = errors.New("a batch stays in its tab")
		}
		if err != nil {
			return fmt.Errorf("actions[%d]: %w", i, err)
		}
	}
	return nil
}

func checkKind(kind *string, arguments any) error {
	v, found := findVerb(kinds(), *kind)
	if !found {
		return fmt.Errorf("kind must be one of %s, not %.40q", namesOf(kinds()), *kind)
	}
	*kind = v.name
	return v.check(arguments)
}

// timeout returns how long a page may take over one thing. In a batch of one step, the step's own limit comes first.
func (r request) timeout() time.Duration {
	ms := r.TimeoutMs
	if len(r.Actions) == 1 {
		ms = cmp.Or(r.Actions[0].TimeoutMs, ms)
	}
	return tool.Duration(float64(ms), time.Millisecond, defaultTimeout)
}

// firstRef returns a ref that the request uses, by which its tab can be told, or "".
func (r request) firstRef() string {
	for _, s := range append([]step{r.step}, r.Actions...) {
		if ref := cmp.Or(s.Ref, s.StartRef); ref != "" {
			return bareRef(ref)
		}
		if len(s.Fields) > 0 {
			return bareRef(s.Fields[0].Ref)
		}
	}
	return ""
}

// bareRef reads a ref in the forms that other tools have taught models: "12", "@e12" and "[ref=e12]".
func bareRef(ref string) string {
	return "e" + strings.TrimPrefix(strings.TrimPrefix(strings.Trim(ref, "[]@ "), "ref="), "e")
}
