// Command recall measures how often memory search finds the right day. Its
// arguments are conversations of LoCoMo or REALTALK, which it writes out as
// daily notes. See docs/memory.md.
package main

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"os"
	"path/filepath"
	"slices"

	"github.com/chela-agent/chela/internal/memory"
	"github.com/chela-agent/chela/internal/provider"
)

func main() {
	endpoint := flag.String("embeddings", "", "the URL of an embeddings call, such as http://127.0.0.1:8080/v1/embeddings")
	model := flag.String("model", "", "the embedding model")
	flag.Parse()
	if err := run(context.Background(), os.Stdout, flag.Args(), *endpoint, *model); err != nil {
		fmt.Fprintln(os.Stderr, "recall:", err)
		os.Exit(1)
	}
}

// A searcher returns the paths of the first results, best first.
type searcher func(question string) ([]string, error)

// A method is a way to search, and its tally.
type method struct {
	name string
	open func(d diary, dir string) (searcher, error)

	questions, first, firstFive int
	share                       float64 // of the right days that the first five hold, summed
}

func run(ctx context.Context, out io.Writer, files []string, endpoint, model string) error {
	diaries, err := readDiaries(files)
	if err != nil {
		return err
	}
	methods := []*method{{name: "BM25 on whole notes", open: baseline}, {name: "chela", open: chela(ctx, nil)}}
	if endpoint != "" {
		server, err := provider.OpenEmbeddings("", provider.Endpoint{BaseURL: endpoint})
		if err != nil {
			return err
		}
		embedder := &memory.Embedder{Server: server, Model: model, Mask: func(text string) string { return text }}
		methods = append(methods, &method{name: "chela with embeddings", open: chela(ctx, embedder)})
	}
	fmt.Fprintln(out, "| Search | Questions | Right day first | Among the first five | Share of all right days |\n|---|--:|--:|--:|--:|")
	for _, m := range methods {
		for _, d := range diaries {
			if err := m.ask(d); err != nil {
				return err
			}
		}
		percent := 100 / float64(m.questions)
		fmt.Fprintf(out, "| %s | %d | %.1f%% | %.1f%% | %.1f%% |\n", m.name, m.questions, float64(m.first)*percent,
			float64(m.firstFive)*percent, m.share*percent)
	}
	return nil
}

func readDiaries(files []string) ([]diary, error) {
	if len(files) == 0 {
		return nil, errors.New("name the conversations' JSON files")
	}
	diaries := make([]diary, len(files))
	for i, file := range files {
		data, err := os.ReadFile(file)
		if err != nil {
			return nil, err
		}
		diaries[i], err = parseDiary(data)
		if err != nil {
			return nil, fmt.Errorf("%s: %w", file, err)
		}
	}
	return diaries, nil
}

func (m *method) ask(d diary) error {
	dir, err := os.MkdirTemp("", "recall")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	search, err := m.open(d, dir)
	if err != nil {
		return err
	}
	for _, q := range d.questions {
		paths, err := search(q.text)
		if err != nil {
			return err
		}
		m.count(q, paths[:min(len(paths), 5)])
	}
	return nil
}

func (m *method) count(q question, paths []string) {
	found := slices.DeleteFunc(slices.Clone(q.paths), func(right string) bool { return !slices.Contains(paths, right) })
	m.questions++
	m.firstFive += min(len(found), 1)
	m.share += float64(len(found)) / float64(len(q.paths))
	if len(paths) > 0 && slices.Contains(q.paths, paths[0]) {
		m.first++
	}
}

func chela(ctx context.Context, embedder *memory.Embedder) func(diary, string) (searcher, error) {
	return func(d diary, dir string) (searcher, error) {
		err := os.Mkdir(filepath.Join(dir, "memory"), 0o700)
		for path, text := range d.notes {
			err = errors.Join(err, os.WriteFile(filepath.Join(dir, path), []byte(text), 0o600))
		}
		m := memory.Memory{Notes: memory.Notes{Workspace: os.DirFS(dir)}, Index: memory.IndexPath(dir, dir), Embedder: embedder}
		if err == nil {
			_, err = m.Update(ctx)
		}
		return func(question string) (paths []string, err error) {
			found, err := m.Search(ctx, memory.Query{Text: question, Now: d.last.AddDate(0, 0, 1)})
			if len(found.Warnings) > 0 {
				return nil, errors.New(found.Warnings[0])
			}
			for _, r := range found.Results {
				paths = append(paths, r.Path)
			}
			return paths, err
		}, err
	}
}
