package driver

import (
	"context"
	"errors"
	"fmt"
	"strings"
)

// ErrSideEffect is the error of a script that was only allowed to read, and was stopped before it did more.
var ErrSideEffect = errors.New("the script does more than read the page")

// These wrap a caller's script. Its value becomes text inside the wrapper, so that none of its code, such as a getter, runs later.
const (
	readingScript = `function() {
		try {
			const value = ((v) => (typeof v === "function" ? v(this) : v))((%s
			));
			return value instanceof Promise ? "?" : "=" + String(JSON.stringify(value)).slice(0, %d);
		} catch (thrown) {
			return "!" + String(thrown);
		}
	}`
	actingScript = `async function() {
		const value = await ((v) => (typeof v === "function" ? v(this) : v))((%s
		));
		return "=" + String(JSON.stringify(value)).slice(0, %d);
	}`
)

// Evaluate runs an expression, or a function or function's body that is given the element as el, and returns its value as JSON.
// With readOnly, the browser stops it before it changes or sends anything, and the error is then [ErrSideEffect].
func (e *Element) Evaluate(ctx context.Context, script string, readOnly bool) (string, error) {
	script, err := e.asExpression(ctx, script)
	if err != nil {
		return "", err
	}
	wrapper := actingScript
	if readOnly {
		wrapper = readingScript
	}
	call := functionCall{Function: fmt.Sprintf(wrapper, script, maxTextChars), ByValue: true, Await: !readOnly, NoSideEffect: readOnly}
	result, err := e.invoke(ctx, call)
	text := result.String()
	switch {
	case readOnly && (text == "?" || err != nil && strings.Contains(err.Error(), "side-effect")):
		return "", ErrSideEffect
	case err != nil:
		return "", err
	case strings.HasPrefix(text, "!"):
		return "", PageError(fmt.Sprintf("%.2000s", text[1:]))
	}
	return strings.TrimPrefix(text, "="), nil
}

// asExpression returns a script as one expression. Statements become the body of a function.
func (e *Element) asExpression(ctx context.Context, script string) (expression string, err error) {
	for _, form := range []string{"%s", "(el) => {%s\n}", "async (el) => {%s\n}"} {
		expression = fmt.Sprintf(form, strings.TrimRight(script, "; \t\r\n"))
		if err = e.checkSyntax(ctx, expression); err == nil {
			break
		}
	}
	return expression, err
}

// checkSyntax makes sure that a script is one expression. One that closed its wrapper's brackets would run outside the check for
// side effects, and no text can do so for two kinds of bracket.
func (e *Element) checkSyntax(ctx context.Context, script string) error {
	for _, form := range []string{"(%s\n)", "[%s\n]"} {
		params := struct {
			Expression string `json:"expression"`
			URL        string `json:"sourceURL"`
			Persist    bool   `json:"persistScript"`
		}{Expression: fmt.Sprintf(form, script)}
		var result evaluation
		if err := e.frame.session.Call(ctx, "Runtime.compileScript", params, &result); err != nil {
			return err
		}
		if err := result.err(); err != nil {
			return fmt.Errorf("fn must be one function or expression, or a function's body: %w", err)
		}
	}
	return nil
}
