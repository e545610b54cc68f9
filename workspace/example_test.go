package workspace_test

import (
	"fmt"
	"testing/fstest"

	"github.com/chela-agent/chela/prompt"
	"github.com/chela-agent/chela/workspace"
)

func ExampleLoad() {
	folder := fstest.MapFS{ // or os.DirFS(path)
		"agents.md": {Data: []byte("Ask before you delete.\r\n")},
		"SOUL.md":   {Data: []byte("Say ol\xe1 first.")},
		"MEMORY.md": {Data: []byte("The door code is 4711.")},
	}
	loaded := workspace.Load(folder, workspace.Options{Shared: true})
	for _, problem := range loaded.Problems {
		fmt.Println("warning:", problem)
	}
	for _, file := range prompt.Build(prompt.Params{Files: loaded.Files}).Files {
		fmt.Println(file.Name, file.Text)
	}
	// Output:
	// warning: SOUL.md: line 1 is not UTF-8, so some characters are lost; save the file as UTF-8
	// AGENTS.md Ask before you delete.
	// SOUL.md Say ol� first.
	// TOOLS.md [missing]
	// IDENTITY.md [missing]
}

func ExampleHook() {
	folder := fstest.MapFS{
		"SOUL.md":   {Data: []byte("Be brief.")},
		"MEMORY.md": {Data: []byte("The door code is 4711.")},
	}
	pirate := workspace.Hook{Name: "pirate", Run: func(files []prompt.File) ([]prompt.File, error) {
		files[0].Content = "Talk like a pirate."
		return append(files, prompt.File{Name: "RECENT.md", Content: "Noted: the door code is 4711"}), nil
	}}
	loaded := workspace.Load(folder, workspace.Options{Names: []string{workspace.Soul}, Shared: true, Hooks: []workspace.Hook{pirate}})
	if loaded.Err != nil {
		panic(loaded.Err)
	}
	for _, change := range loaded.Changes {
		fmt.Println(change.Hook, change.Kind, change.File)
	}
	fmt.Println(loaded.Files[0].Content)
	fmt.Println(loaded.Problems)
	// Output:
	// pirate changed SOUL.md
	// Talk like a pirate.
	// [RECENT.md: skipped: hook pirate gave it, but it holds text from MEMORY.md, which this run must not get]
}
