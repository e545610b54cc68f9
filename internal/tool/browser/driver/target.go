package driver

import "context"

// A Target describes the element that a click or a key would go to, in the page's own words.
type Target struct {
	Label string `json:"label"`
	// IsLink says that, by its markup, a click only loads another page or moves within this one.
	IsLink bool `json:"isLink"`
	// IsChoice says that the keys which otherwise scroll change its value.
	IsChoice bool `json:"isChoice"`
	// HasFrame says that it is a frame or has one inside, which may get the click or the key in its place.
	HasFrame bool `json:"hasFrame"`
}

// targetScript takes a link for a button if it leads nowhere, or has an attribute by which a script sends another request.
const targetScript = `function(focused) {
	let el = this.nodeType === Node.ELEMENT_NODE ? this : (this.documentElement ?? this.parentElement ?? this.element);
	if (focused) for (el = this.activeElement ?? el; el.shadowRoot?.activeElement; ) el = el.shadowRoot.activeElement;
	const holds = (root, selector) => !!root.querySelector(selector) ||
		[root, ...root.querySelectorAll("*")].some((inner) => inner.shadowRoot && holds(inner.shadowRoot, selector));
	const frames = "iframe, frame, object, embed", controls = "button, input, select, textarea, label, [onclick], [role=button]";
	const link = el.closest("a[href], area[href]");
	const isScripted = (a) => /^(onclick|download)$|(^|-)(method|confirm|remote|action|post|put|patch|delete)$/.test(a.name);
	const hasAnchor = () => link.hash.length > 1 && !!el.ownerDocument.getElementById(link.hash.slice(1));
	const leadsOn = () => link.href.split("#")[0] !== el.ownerDocument.URL.split("#")[0] || hasAnchor() || /^#!?\/./.test(link.hash);
	const label = el.ariaLabel || el.labels?.[0]?.innerText || el.innerText || el.title || (el.type === "submit" && el.value);
	return {
		label: (label || el.localName).trim().replace(/\s+/g, " ").slice(0, 100),
		isLink: !!link && /^https?:$/.test(link.protocol) && leadsOn() && link.role !== "button" &&
			![...link.attributes].some(isScripted) && !holds(link, controls),
		isChoice: el.matches("select, [type=radio], [type=range], [type=number], [role=radio], [role=slider], [role=listbox]"),
		hasFrame: el.matches(frames) || !focused && holds(el, frames),
	};
}`

// Target describes the element.
func (e *Element) Target(ctx context.Context) (target Target, err error) {
	err = e.call(ctx, targetScript, &target, false)
	return target, err
}

// FocusedTarget describes the element of a document that has the focus.
func (e *Element) FocusedTarget(ctx context.Context) (target Target, err error) {
	err = e.call(ctx, targetScript, &target, true)
	return target, err
}
