package outline

import (
	"encoding/json"
	"slices"

	"github.com/chela-agent/chela/internal/base/whitespace"
)

// A NodeID is the browser's "backend" id of a DOM node. It is unique within one process of the browser.
type NodeID int64

// A Node is a node of the accessibility tree, as Accessibility.getFullAXTree gives it.
type Node struct {
	ID         string   `json:"nodeId"`
	Children   []string `json:"childIds"`
	DOM        NodeID   `json:"backendDOMNodeId"`
	Ignored    bool     `json:"ignored"`
	Role       value    `json:"role"`
	Name       value    `json:"name"`
	Value      value    `json:"value"`
	Properties []struct {
		Name  string `json:"name"`
		Value value  `json:"value"`
	} `json:"properties"`
}

// A value is a string, a number or a boolean.
type value struct {
	Text scalar `json:"value"`
}

type scalar string

func (s *scalar) UnmarshalJSON(data []byte) error {
	if json.Unmarshal(data, (*string)(s)) != nil {
		*s = scalar(data)
	}
	return nil
}

func (n *Node) role() string {
	if n.Ignored {
		return "none"
	}
	return string(n.Role.Text)
}

func (n *Node) name() string { return whitespace.Collapse(string(n.Name.Text)) }

func (n *Node) property(name string) string {
	for _, p := range n.Properties {
		if p.Name == name {
			return string(p.Value.Text)
		}
	}
	return ""
}

// kind returns the word for a control's role, or "" if the node is no control.
func (n *Node) kind() string {
	switch role := n.role(); role {
	case "link", "button", "textbox", "searchbox", "combobox", "checkbox", "radio", "switch", "slider", "spinbutton",
		"option", "tab", "menuitem", "menuitemcheckbox", "menuitemradio", "treeitem":
		return role
	case "doc-noteref", "doc-backlink", "doc-biblioref", "doc-glossref":
		return "link"
	case "DisclosureTriangle", "DisclosureTriangleGrouped", "PopUpButton", "ToggleButton":
		return "button"
	case "Date", "DateTime", "InputTime", "ColorWell":
		return "input"
	case "Canvas":
		return "canvas"
	case "none", "RootWebArea":
		return ""
	}
	if n.property("editable") != "" && n.property("focusable") == "true" {
		return "textbox"
	}
	return ""
}

// states returns the words for what is so of a control.
func (n *Node) states() (words []string) {
	shown := []string{"checked", "pressed", "selected", "expanded", "disabled", "required", "invalid"}
	for _, p := range n.Properties {
		switch text := string(p.Value.Text); {
		case text == "true" && slices.Contains(shown, p.Name):
			words = append(words, p.Name)
		case text == "mixed":
			words = append(words, text)
		}
	}
	return words
}
