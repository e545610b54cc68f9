package driver

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"github.com/chela-agent/chela/internal/tool/browser/cdp"
	"github.com/chela-agent/chela/internal/tool/browser/outline"
)

// An Element is a node of a page, in any frame or shadow tree.
type Element struct {
	frame *frame
	node  outline.NodeID
}

// Site returns the address of the page that gets what is typed in the element.
func (e *Element) Site() string { return e.frame.site }

type nodeParam struct {
	Node outline.NodeID `json:"backendNodeId"`
}

type objectParam struct {
	ID string `json:"objectId"`
}

type description struct {
	Node struct {
		ID    outline.NodeID `json:"backendNodeId"`
		Frame string         `json:"frameId"`
	} `json:"node"`
}

// A remote is a value of a page's script.
type remote struct {
	ID          string          `json:"objectId"`
	Value       json.RawMessage `json:"value"`
	Description string          `json:"description"`
}

func (r remote) String() string {
	var text string
	if json.Unmarshal(r.Value, &text) == nil {
		return text
	}
	return cmp.Or(r.Description, string(r.Value))
}

type exception struct {
	Text  string `json:"text"`
	Value remote `json:"exception"`
}

func (e *exception) String() string {
	if e == nil {
		return ""
	}
	return cmp.Or(e.Value.String(), e.Text)
}

type evaluation struct {
	Result    remote     `json:"result"`
	Exception *exception `json:"exceptionDetails"`
}

// A PageError is an error whose words a page may have chosen.
type PageError string

func (e PageError) Error() string { return string(e) }

// err returns what the script threw, without its stack.
func (e evaluation) err() error {
	if e.Exception == nil {
		return nil
	}
	message, _, _ := strings.Cut(e.Exception.String(), "\n")
	return PageError(fmt.Sprintf("%.2000s", message))
}

type argument struct {
	Value any `json:"value"`
}

type functionCall struct {
	Object       string     `json:"objectId"`
	Function     string     `json:"functionDeclaration"`
	Arguments    []argument `json:"arguments,omitempty"`
	ByValue      bool       `json:"returnByValue"`
	Await        bool       `json:"awaitPromise"`
	NoSideEffect bool       `json:"throwOnSideEffect"`
}

// invoke calls a function with the element as "this".
func (e *Element) invoke(ctx context.Context, call functionCall) (remote, error) {
	var resolved struct {
		Object remote `json:"object"`
	}
	s := e.frame.session
	if err := s.Call(ctx, "DOM.resolveNode", nodeParam{e.node}, &resolved); err != nil {
		return remote{}, err
	}
	defer sendLater(s, command{"Runtime.releaseObject", objectParam{resolved.Object.ID}})
	call.Object = resolved.Object.ID
	var result evaluation
	if err := s.Call(ctx, "Runtime.callFunctionOn", call, &result); err != nil {
		return remote{}, err
	}
	return result.Result, result.err()
}

// call is [Element.invoke] for a function that takes and returns JSON. A string that it throws becomes the error.
func (e *Element) call(ctx context.Context, function string, result any, args ...any) error {
	call := functionCall{Function: function, ByValue: true, Await: true}
	for _, arg := range args {
		call.Arguments = append(call.Arguments, argument{arg})
	}
	value, err := e.invoke(ctx, call)
	if err != nil || result == nil || value.Value == nil {
		return err
	}
	return json.Unmarshal(value.Value, result)
}

// maxTextChars bounds the text or HTML that is taken from a page.
const maxTextChars = 5_000_000

// Text returns the text that the element shows. For a document, it is that of its one article or its main part, if it has such.
func (e *Element) Text(ctx context.Context) (text string, err error) {
	err = e.call(ctx, `function(limit) {
		const only = (selector) => (this.querySelectorAll(selector).length === 1 ? this.querySelector(selector) : null);
		const root = this.nodeType === Node.DOCUMENT_NODE ? (only("article") ?? only("main") ?? this.documentElement) : this;
		return (root.localName === "textarea" ? root.value : (root.innerText ?? root.textContent)).slice(0, limit);
	}`, &text, maxTextChars)
	return text, err
}

// HTML returns a document as it now is, with its open shadow trees in place and without what is not displayed.
func (e *Element) HTML(ctx context.Context) (html string, err error) {
	err = e.call(ctx, `function(limit) {
		const escape = (text) => text.replace(/[&<"]/g, (c) => "&#" + c.charCodeAt(0) + ";");
		const write = (node) => {
			if (node.nodeType === Node.TEXT_NODE) return escape(node.data);
			if (node.nodeType !== Node.ELEMENT_NODE || node.localName === "noscript") return "";
			if (getComputedStyle(node).display === "none" && !["head", "title", "base"].includes(node.localName)) return "";
			const assigned = node.assignedNodes?.() ?? [];
			const children = assigned.length ? assigned : [...(node.shadowRoot ?? node).childNodes];
			const attributes = [...node.attributes].map((a) => " " + a.name + '="' + escape(a.value) + '"').join("");
			const end = node.localName === "br" ? "" : "</" + node.localName + ">";
			return "<" + node.localName + attributes + ">" + children.map(write).join("") + end;
		};
		return write(this.documentElement).slice(0, limit);
	}`, &html, maxTextChars)
	return html, err
}

// IsVisible reports whether the element is displayed.
func (e *Element) IsVisible(ctx context.Context) (visible bool, err error) {
	err = e.call(ctx, `function() { return this.checkVisibility({visibilityProperty: true}) }`, &visible)
	return visible, err
}

// ErrStale is the error of an element that is no longer there.
var ErrStale = errors.New("it is no longer on the page; take a new snapshot, and use a ref from that")

// Check returns [ErrStale] if the element has gone since it was found.
func (e *Element) Check(ctx context.Context) error {
	// A node's id may mean another node once its frame has loaded a document in another process.
	now, err := findFrame(ctx, e.frame.session, e.frame.id, nil)
	connected := false
	if err == nil && now.loader == e.frame.loader {
		// A page may ask for files with an input that it never puts in the document.
		err = e.call(ctx, `function() { return (this.isConnected ?? this.element.isConnected) || this.type === "file" }`, &connected)
	}
	if _, refused := errors.AsType[*cdp.Error](err); refused || err == nil && !connected {
		return ErrStale
	}
	return err
}
