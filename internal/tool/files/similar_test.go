package files

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/chela-agent/chela/internal/tool"
)

func TestAMissingFileNamesSimilarOnes(t *testing.T) {
	files := newFiles(t)
	for _, name := range []string{"Todo-list.md", "todo.txt", "to.md", "USER.md", "users.csv"} {
		if err := os.WriteFile(filepath.Join(files.Workspace, name), nil, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	for _, c := range []struct {
		path   string
		shared bool
		want   string
	}{
		{"todo.md", false, `; its folder has ["Todo-list.md" "todo.txt"]`},
		{"recipes.md", false, ""},
		{"notes/todo.md", false, ""},
		{"user.csv", false, `; its folder has ["USER.md" "users.csv"]`},
		{"user.csv", true, `; its folder has ["users.csv"]`},
	} {
		files.Shared = c.shared
		got := call(t, tool.NewSet(owner, readTool(files)), "read", `{"path":"`+c.path+`"}`).Text
		if want := "Error: " + c.path + ": file does not exist" + c.want; got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}
