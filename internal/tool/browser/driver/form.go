package driver

import (
	"context"
	"errors"
)

// Focus gives the element the focus.
func (e *Element) Focus(ctx context.Context) error {
	return e.frame.session.Call(ctx, "DOM.focus", nodeParam{e.node}, nil)
}

// IsPassword reports whether the element is a field for a password.
func (e *Element) IsPassword(ctx context.Context) (is bool, err error) {
	err = e.call(ctx, `function() { return (this.control ?? this).type === "password" }`, &is)
	return is, err
}

// fillScript gives a field a value that cannot be typed, or selects its text for typing. It returns what is left to do.
const fillScript = `function(value) {
	const el = this.control ?? this;
	if (el.disabled || el.readOnly) throw "it is " + (el.disabled ? "disabled" : "read-only");
	if (el.localName === "select") return "select";
	if (["checkbox", "radio"].includes(el.type) || el.hasAttribute("aria-checked")) {
		const wanted = ["true", "on", "yes", "1", "checked"].includes(value.toLowerCase());
		if (!wanted && !["false", "off", "no", "0", "unchecked", ""].includes(value.toLowerCase())) throw "it takes true or false";
		if (!wanted && el.type === "radio" && el.checked) throw "a radio button is cleared by choosing another";
		return (el.checked ?? el.getAttribute("aria-checked") === "true") === wanted ? "" : "click";
	}
	if (["date", "time", "datetime-local", "month", "week", "color", "range"].includes(el.type)) {
		const set = (text) => Object.getOwnPropertyDescriptor(HTMLInputElement.prototype, "value").set.call(el, text);
		const old = el.value;
		set(value);
		if (el.value.toLowerCase() !== value.toLowerCase()) {
			set(old);
			throw "a " + el.type + " field does not take that; values look like 2027-01-31, 14:30, 2027-01-31T14:30, #ff0000 or 5";
		}
		for (const type of ["input", "change"]) el.dispatchEvent(new Event(type, {bubbles: true, composed: true}));
		return "";
	}
	const isText = el.localName === "textarea" ||
		el.localName === "input" && !["file", "button", "submit", "reset", "image"].includes(el.type);
	if (!isText && !el.isContentEditable) throw "it is no field for text; click it, or use the ref of a textbox";
	if (el.type === "number" && Number.isNaN(Number(value))) throw "it takes a number";
	el.focus();
	if (isText) el.select();
	else el.ownerDocument.getSelection().selectAllChildren(el);
	const active = el.getRootNode().activeElement;
	if (!active?.contains(el) || isText && active !== el) throw "it does not take the focus; it may be hidden, or behind a dialog";
	return "type";
}`

// Fill replaces the value of a field of any kind. With byKeys, text is typed key by key, for pages that watch the keyboard.
func (t *Tab) Fill(ctx context.Context, e *Element, value string, byKeys bool) error {
	var next string
	if err := e.call(ctx, fillScript, &next, value); err != nil {
		return err
	}
	switch next {
	case "select":
		return e.Select(ctx, []string{value})
	case "click":
		return t.Mouse.ClickOn(ctx, e, Click{})
	case "type":
		return t.Keyboard.typeText(ctx, value, byKeys)
	}
	return nil
}

const selectScript = `function(values) {
	const el = this.control ?? this;
	if (el.localName !== "select") throw "it is no drop-down list of the browser's; click it, and then click an option";
	if (el.disabled) throw "it is disabled";
	if (values.length > 1 && !el.multiple) throw "it takes one value";
	const options = [...el.options].filter((o) => !o.disabled);
	const same = (a, b) => a.trim().toLowerCase() === b.trim().toLowerCase();
	const chosen = values.map((value) => {
		const option = options.find((o) => same(o.label, value)) ?? options.find((o) => o.value === value);
		if (!option) throw "it has no option " + JSON.stringify(value) + ", only: " + options.map((o) => o.label).join(" | ");
		return option;
	});
	for (const option of el.options) option.selected = chosen.includes(option);
	for (const type of ["input", "change"]) el.dispatchEvent(new Event(type, {bubbles: true, composed: true}));
}`

// Select chooses the options of a list by their labels or values.
func (e *Element) Select(ctx context.Context, values []string) error {
	if len(values) == 0 {
		return errors.New("values is missing")
	}
	return e.call(ctx, selectScript, nil, values)
}
