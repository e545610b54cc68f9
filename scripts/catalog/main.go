// Catalog generates the model catalogue from the table in a release of LiteLLM. From the repository's root:
//
//	pip download --no-deps --dest /tmp litellm
//	go run ./scripts/catalog /tmp/litellm-1.115.1-*.whl 2026-12-25
//
// The date is that of the release. Review the diff: it is a list of what the providers have changed.
package main

import (
	"archive/zip"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"time"

	"github.com/chela-agent/chela/internal/provider/catalog"
)

const (
	tableInWheel = "litellm/model_prices_and_context_window_backup.json"
	output       = "internal/provider/catalog/models.txt"
)

func main() {
	if err := run(os.Args[1:]); err != nil {
		fmt.Fprintln(os.Stderr, "catalog:", err)
		os.Exit(1)
	}
}

func run(args []string) error {
	if len(args) != 2 {
		return errors.New("give LiteLLM's wheel and the date of its release")
	}
	path, date := args[0], args[1]
	if _, err := time.Parse(time.DateOnly, date); err != nil {
		return fmt.Errorf("write the date as YYYY-MM-DD: %w", err)
	}
	wheel, err := zip.OpenReader(path)
	if err != nil {
		return err
	}
	defer wheel.Close()
	data, err := fs.ReadFile(wheel, tableInWheel)
	if err != nil {
		return err
	}
	entries, err := convert(data)
	if err != nil {
		return err
	}
	entries, err = correct(entries, corrections)
	if err != nil {
		return err
	}
	version, _, _ := strings.Cut(strings.TrimPrefix(filepath.Base(path), "litellm-"), "-")
	fmt.Println(len(entries), "models")
	return os.WriteFile(output, []byte(catalog.Format("LiteLLM "+version+" of "+date, entries)), 0o644)
}
