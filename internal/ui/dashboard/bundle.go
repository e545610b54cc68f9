package dashboard

import (
	"fmt"
	"path"

	"github.com/evanw/esbuild/pkg/api"
)

// bundleScripts joins the page's modules into one script. Each request costs a browser more than the few kilobytes of a
// module do, and a phone a round trip as well. If a module is faulty, the script throws the reason.
func bundleScripts() string {
	embedded := api.Plugin{Name: "embedded", Setup: func(build api.PluginBuild) {
		build.OnResolve(api.OnResolveOptions{Filter: "."}, func(module api.OnResolveArgs) (api.OnResolveResult, error) {
			return api.OnResolveResult{Namespace: "page", Path: path.Base(module.Path)}, nil
		})
		build.OnLoad(api.OnLoadOptions{Filter: "."}, func(module api.OnLoadArgs) (api.OnLoadResult, error) {
			content, err := files.ReadFile("page/" + module.Path)
			return api.OnLoadResult{Contents: new(string(content))}, err
		})
	}}
	result := api.Build(api.BuildOptions{
		EntryPoints: []string{"app.js"}, Bundle: true, Format: api.FormatESModule, Plugins: []api.Plugin{embedded},
	})
	if len(result.Errors) > 0 {
		return fmt.Sprintf("throw new Error(%q);", result.Errors[0].Text)
	}
	return string(result.OutputFiles[0].Contents)
}
