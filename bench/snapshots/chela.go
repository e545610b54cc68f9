package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/tool/browser/chrome"
	"github.com/chela-agent/chela/internal/tool/browser/driver"
	"github.com/chela-agent/chela/internal/tool/browser/outline"
)

const pageTimeout = 5 * time.Minute

type chela struct{ *driver.Browser }

func startChela(ctx context.Context, program, proxy, scratch string) (chela, error) {
	options := chrome.Options{Program: program, Profile: filepath.Join(scratch, "profile"), Proxy: proxy, Env: os.Environ()}
	b, err := driver.Start(ctx, options, scratch)
	return chela{b}, err
}

// read returns a page's whole outline, and the numbers of the elements that its refs stand for.
func (c chela) read(ctx context.Context, address string) (v view, elements map[string]bool, err error) {
	tab, err := c.NewTab(ctx)
	if err != nil {
		return view{}, nil, err
	}
	defer tab.Close()
	err = tab.Do(ctx, pageTimeout, func(ctx context.Context) error {
		if _, err := tab.Loader.Navigate(ctx, address); err != nil {
			return err
		}
		if err := tab.Loader.Settle(ctx, pageTimeout); err != nil {
			return err
		}
		lastRef := 0
		full, err := tab.DOM.Snapshot(ctx, outline.Options{URLs: true}, nil, &lastRef)
		if err != nil {
			return err
		}
		plain, err := tab.DOM.Snapshot(ctx, outline.Options{}, nil, &lastRef)
		if err != nil {
			return err
		}
		v = view{strings.Join(full.Lines, "\n"), strings.Join(plain.Lines, "\n")}
		elements, err = numbersOf(ctx, tab, v.withoutAddresses, lastRef)
		return err
	})
	return v, elements, err
}

func numbersOf(ctx context.Context, tab *driver.Tab, shown string, lastRef int) (map[string]bool, error) {
	numbers := map[string]bool{}
	for i := 1; i <= lastRef; i++ {
		ref := fmt.Sprint("e", i)
		if !strings.Contains(shown, "["+ref+" ") {
			continue
		}
		e, err := tab.DOM.Element(ctx, ref)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", ref, err)
		}
		number, err := e.Evaluate(ctx, fmt.Sprintf("(el) => el.getAttribute?.(%q)", numberAttribute), false)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", ref, err)
		}
		numbers[strings.Trim(number, `"`)] = true
	}
	return numbers, nil
}
