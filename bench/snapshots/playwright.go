package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

type playwright struct{ *mcp.ClientSession }

func startPlaywright(ctx context.Context, command []string, program, proxy, scratch string) (playwright, error) {
	argv := slices.Concat(command, []string{
		"--headless", "--isolated", "--executable-path", program, "--proxy-server", proxy, "--viewport-size", "1280x900",
		"--no-sandbox", "--output-dir", scratch,
	})
	client := mcp.NewClient(&mcp.Implementation{Name: "snapshots"}, nil)
	session, err := client.Connect(ctx, &mcp.CommandTransport{Command: exec.CommandContext(ctx, argv[0], argv[1:]...)}, nil)
	return playwright{session}, err
}

// call returns the part of a tool's result between two marks.
func (p playwright) call(ctx context.Context, name string, arguments map[string]string, from, to string) (string, error) {
	result, err := p.CallTool(ctx, &mcp.CallToolParams{Name: name, Arguments: arguments})
	if err != nil {
		return "", err
	}
	var text strings.Builder
	for _, content := range result.Content {
		if part, ok := content.(*mcp.TextContent); ok {
			text.WriteString(part.Text)
		}
	}
	_, rest, found := strings.Cut(text.String(), from)
	if result.IsError || !found {
		return "", fmt.Errorf("%s: %.500s", name, text.String())
	}
	part, _, _ := strings.Cut(rest, to)
	return part, nil
}

// A control is a line of a snapshot that has a ref, and a control's role or the cursor of a link.
type control struct{ line, element string }

// read returns a page's snapshot, without the words around it, and its controls.
func (p playwright) read(ctx context.Context, address string) (view, []control, error) {
	if _, err := p.call(ctx, "browser_navigate", map[string]string{"url": address}, "", "\n"); err != nil {
		return view{}, nil, err
	}
	snapshot, err := p.call(ctx, "browser_snapshot", map[string]string{}, "```yaml\n", "\n```")
	if err != nil {
		return view{}, nil, err
	}
	lines := regexp.MustCompile(`(?m)^ *- '?(?:(?:link|button|textbox|searchbox|combobox|listbox|option|checkbox|radio|switch|slider|`+
		`spinbutton|tab|menuitem\w*|treeitem)\b.*\[ref=\w+\]|.*\[ref=\w+\] \[cursor=pointer\])`).FindAllString(snapshot, -1)
	refs := make([]string, len(lines))
	for i, line := range lines {
		refs[i], _, _ = strings.Cut(line[strings.LastIndex(line, "[ref=")+len("[ref="):], "]")
	}
	numbers, err := p.numbersOf(ctx, refs)
	if err != nil {
		return view{}, nil, err
	}
	controls := make([]control, len(lines))
	for i, line := range lines {
		controls[i] = control{strings.TrimSpace(line), numbers[i]}
	}
	return view{snapshot, regexp.MustCompile(`(?m)^ *- /url: .*\n?`).ReplaceAllString(snapshot, "")}, controls, nil
}

// numbersOf returns the numbers of the refs' elements. A picture in a link counts as that link.
func (p playwright) numbersOf(ctx context.Context, refs []string) (numbers []string, err error) {
	list, _ := json.Marshal(refs) // Strings always can be.
	code := fmt.Sprintf(`async (page) => {
		const numberOf = (el) => (el.localName === "img" && el.closest("a[href]") || el).getAttribute(%q);
		const numbers = [];
		for (const ref of %s) numbers.push(await page.locator("aria-ref=" + ref).evaluate(numberOf));
		return numbers;
	}`, numberAttribute, list)
	result, err := p.call(ctx, "browser_run_code_unsafe", map[string]string{"code": code}, "### Result\n", "\n###")
	if err == nil {
		err = json.Unmarshal([]byte(result), &numbers)
	}
	if err == nil && len(numbers) != len(refs) {
		err = errors.New("not every ref has an element")
	}
	return numbers, err
}
