package hooks

import (
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/evanw/esbuild/pkg/api"

	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/guard/fileaccess"
)

func isTypeScript(path string) bool {
	return slices.Contains([]string{".ts", ".mts", ".cts"}, filepath.Ext(path))
}

// transpile joins a handler and the TypeScript that it imports into one module,
// which works wherever it is loaded: each file keeps its own import.meta and
// __dirname, and all JavaScript stays where it is, for Node to load.
func transpile(handler string) (string, error) {
	handler = fileaccess.RealPath(handler)
	result := api.Build(api.BuildOptions{
		EntryPoints: []string{handler}, AbsWorkingDir: filepath.Dir(handler),
		Bundle: true, Format: api.FormatESModule, Platform: api.PlatformNode,
		Engines:    []api.Engine{{Name: api.EngineNode, Version: "20"}},
		Conditions: []string{}, MainFields: []string{"main"}, // Packages resolve as they do in Node.
		TsconfigRaw: "{}", // A tsconfig.json in the workspace, where tools can write, could redirect imports.
		Banner:      map[string]string{"js": `const require = (await import("node:module")).createRequire(` + quote(handler) + ");"},
		Plugins: []api.Plugin{{Name: "hook", Setup: func(build api.PluginBuild) {
			build.OnResolve(api.OnResolveOptions{Filter: "."}, func(args api.OnResolveArgs) (api.OnResolveResult, error) {
				return resolve(build, args), nil
			})
			build.OnLoad(api.OnLoadOptions{Filter: `\.[cm]?ts$`}, stripTypes)
		}}},
	})
	if len(result.Errors) > 0 {
		return "", buildError(result.Errors[0])
	}
	return string(result.OutputFiles[0].Contents), nil
}

// resolve leaves JavaScript out of the module, and names it by its full path.
func resolve(build api.PluginBuild, args api.OnResolveArgs) api.OnResolveResult {
	type nested struct{}
	if args.PluginData != nil || args.Kind == api.ResolveEntryPoint {
		return api.OnResolveResult{}
	}
	found := build.Resolve(args.Path, api.ResolveOptions{ResolveDir: args.ResolveDir, Kind: args.Kind, PluginData: nested{}})
	switch {
	case len(found.Errors) > 0 && args.Kind == api.ResolveJSDynamicImport: // The import may never be reached.
		return api.OnResolveResult{Path: args.Path, External: true}
	case len(found.Errors) > 0 || found.External || isTypeScript(found.Path) || filepath.Ext(found.Path) == ".json":
		return api.OnResolveResult{}
	case args.Kind == api.ResolveJSRequireCall || args.Kind == api.ResolveJSRequireResolve:
		return api.OnResolveResult{Path: found.Path, External: true}
	}
	return api.OnResolveResult{Path: fileURL(found.Path), External: true}
}

func stripTypes(args api.OnLoadArgs) (api.OnLoadResult, error) {
	data, err := os.ReadFile(args.Path)
	if err != nil {
		return api.OnLoadResult{}, err
	}
	text, err := textfile.Decode(data)
	if err != nil {
		return api.OnLoadResult{}, err
	}
	file, dir := quote(args.Path), quote(filepath.Dir(args.Path))
	result := api.Transform(text.Content, api.TransformOptions{Loader: api.LoaderTS, Sourcefile: args.Path, Define: map[string]string{
		"import.meta.url": quote(fileURL(args.Path)), "import.meta.filename": file, "import.meta.dirname": dir,
		"__filename": file, "__dirname": dir,
	}})
	code := string(result.Code)
	return api.OnLoadResult{Contents: &code, Loader: api.LoaderJS, Errors: result.Errors}, nil
}

// buildError names a line only for a fault in the TypeScript itself. Later steps count lines in the text without its types.
func buildError(m api.Message) error {
	switch {
	case m.Location == nil:
		return errors.New(m.Text)
	case m.PluginName == "":
		return fmt.Errorf("%s: %s", filepath.Base(m.Location.File), m.Text)
	}
	return fmt.Errorf("%s:%d: %s", filepath.Base(m.Location.File), m.Location.Line, m.Text)
}

func fileURL(path string) string {
	return (&url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/")}).String()
}

func quote(text string) string {
	data, _ := json.Marshal(text) // A string always marshals.
	return string(data)
}
