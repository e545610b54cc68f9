// Snapshots compares the browser's outline of saved pages with Playwright MCP's snapshot: their tokens, and whether each control
// that has a ref there has one here. docs/browser.md has the method.
package main

import (
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"os/signal"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/internal/base/tokenizer"
	"github.com/chela-agent/chela/internal/tool/browser/chrome"
)

func main() {
	server := flag.String("mcp", "npx @playwright/mcp", "the command that starts Playwright MCP")
	keep := flag.String("keep", "", "a folder in which to save both forms of each page")
	flag.Parse()
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	err := run(ctx, strings.Fields(*server), *keep, flag.Args())
	stop()
	if err != nil {
		fmt.Fprintln(os.Stderr, "snapshots:", err)
		os.Exit(1)
	}
}

// A view is what one program makes of a page, with and without the links' addresses.
type view struct{ withAddresses, withoutAddresses string }

// A score is one row of the table.
type score struct{ theirs, ours, theirsBare, oursWithAddresses, controls, reached int }

func (s score) print(name string) {
	fmt.Printf("| %s | %d | %d | %d%% | %d%% | %d%% | %d of %d |\n", name, s.theirs, s.ours,
		100*s.ours/s.theirs, 100*s.oursWithAddresses/s.theirs, 100*s.ours/s.theirsBare, s.reached, s.controls)
}

func (s *score) add(o score) {
	*s = score{
		s.theirs + o.theirs, s.ours + o.ours, s.theirsBare + o.theirsBare, s.oursWithAddresses + o.oursWithAddresses,
		s.controls + o.controls, s.reached + o.reached,
	}
}

func run(ctx context.Context, command []string, keep string, files []string) error {
	program, err := chrome.Find("")
	if err != nil || len(files) == 0 {
		return cmp.Or(err, errors.New("name the HTML files to compare"))
	}
	scratch, err := os.MkdirTemp("", "snapshots")
	if err != nil {
		return err
	}
	defer os.RemoveAll(scratch)
	pages := http.NewServeMux()
	site := httptest.NewServer(pages) // It is both browsers' proxy too, so that they reach nothing else.
	defer site.Close()
	ours, err := startChela(ctx, program, site.Listener.Addr().String(), scratch)
	if err != nil {
		return err
	}
	defer ours.Close()
	theirs, err := startPlaywright(ctx, command, program, site.URL, scratch)
	if err != nil {
		return err
	}
	defer theirs.Close()

	fmt.Println("| Page | Playwright MCP | chela | Share | Both with addresses | Both without | Controls reached |")
	fmt.Println("|---|--:|--:|--:|--:|--:|--:|")
	var total score
	for i, file := range files {
		p, err := readPage(file)
		if err != nil {
			return err
		}
		path := fmt.Sprint("/", i)
		pages.Handle(path, p)
		s, err := compare(ctx, ours, theirs, p, site.URL+path, keep)
		if err != nil {
			return fmt.Errorf("%s: %w", file, err)
		}
		s.print(p.name)
		total.add(s)
	}
	total.print("all")
	return nil
}

// compare scores one page, and lists on standard error the controls that chela gives no ref.
func compare(ctx context.Context, ours chela, theirs playwright, p *page, address, keep string) (score, error) {
	our, refs, err := ours.read(ctx, address)
	if err != nil {
		return score{}, err
	}
	their, controls, err := theirs.read(ctx, address)
	if err != nil {
		return score{}, err
	}
	s := score{
		theirs: tokenizer.Count(their.withAddresses), theirsBare: tokenizer.Count(their.withoutAddresses), controls: len(controls),
		ours: tokenizer.Count(our.withoutAddresses), oursWithAddresses: tokenizer.Count(our.withAddresses),
	}
	for _, c := range controls {
		if refs[c.element] {
			s.reached++
		} else {
			fmt.Fprintf(os.Stderr, "%s: no ref for element %s: %.150s\n", p.name, c.element, c.line)
		}
	}
	if keep == "" {
		return s, nil
	}
	return s, errors.Join(
		os.WriteFile(filepath.Join(keep, p.name+".html"), p.html, 0o600),
		os.WriteFile(filepath.Join(keep, p.name+".chela"), []byte(our.withoutAddresses), 0o600),
		os.WriteFile(filepath.Join(keep, p.name+".playwright"), []byte(their.withAddresses), 0o600),
	)
}
