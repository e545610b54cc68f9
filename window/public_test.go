package window_test

import (
	"go/ast"
	"go/parser"
	"go/token"
	"os/exec"
	"path"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// publicPackages are the folders of the library, from here.
var publicPackages = []string{"../llm", "../prompt", "../skills", "../window", "../workspace"}

func TestTheLibraryLinksNoSDKDatabaseOrTokenizer(t *testing.T) {
	light := []string{
		"github.com/chela-agent/chela", "github.com/aymanbagabas/go-udiff", "github.com/clipperhouse/uax29/v2",
		"github.com/goccy/go-yaml", "golang.org/x/text",
	}
	args := append([]string{"list", "-deps", "-f", "{{with .Module}}{{.Path}}{{end}}"}, publicPackages...)
	out, err := exec.CommandContext(t.Context(), "go", args...).Output()
	if err != nil || len(out) == 0 {
		t.Fatalf("go list printed %q: %v", out, err)
	}
	for module := range strings.FieldsSeq(string(out)) {
		if !slices.Contains(light, module) {
			t.Errorf("the library links %s", module)
		}
	}
}

func TestTheLibraryShowsNoInternalType(t *testing.T) {
	for _, dir := range publicPackages {
		files, _ := filepath.Glob(dir + "/*.go")
		if len(files) == 0 {
			t.Errorf("%s has no source", dir)
		}
		for _, name := range files {
			if strings.HasSuffix(name, "_test.go") {
				continue
			}
			if leaks := internalNamesInAPI(t, name); len(leaks) > 0 {
				t.Errorf("%s exports %q", name, leaks)
			}
		}
	}
}

func internalNamesInAPI(t *testing.T, name string) (leaks []string) {
	file, err := parser.ParseFile(token.NewFileSet(), name, nil, parser.SkipObjectResolution)
	if err != nil {
		t.Fatal(err)
	}
	internal := map[string]bool{}
	for _, spec := range file.Imports {
		imported := strings.Trim(spec.Path.Value, `"`)
		internal[path.Base(imported)] = strings.Contains(imported, "/internal/")
	}
	ast.FileExports(file)
	ast.Inspect(file, func(node ast.Node) bool {
		if selector, ok := node.(*ast.SelectorExpr); ok {
			if from, ok := selector.X.(*ast.Ident); ok && internal[from.Name] {
				leaks = append(leaks, from.Name+"."+selector.Sel.Name)
			}
		}
		_, isBody := node.(*ast.BlockStmt)
		return !isBody
	})
	return leaks
}
