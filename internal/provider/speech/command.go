package speech

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/base/process"
	"github.com/chela-agent/chela/internal/base/textfile"
	"github.com/chela-agent/chela/internal/config"
)

// maxOutputBytes bounds the transcript that a command may write.
const maxOutputBytes = 5 << 20

// running admits one command at a time, as each takes all the processors and a model's worth of memory.
var running = make(chan struct{}, 1)

// A command is a program of the owner's that transcribes. It works on a copy of the recording, in a folder of its own.
type command struct {
	entry config.Transcriber
	env   []string
	// ffmpeg is set if the program reads only plain sound.
	ffmpeg string
}

func commandEngine(cfg *config.Config, entry config.Transcriber) engine {
	e := engine{name: filepath.Base(cmp.Or(entry.Command, "tools.media")), options: entry.SpeechOptions, timeout: commandTimeout}
	if rest, inHome := strings.CutPrefix(entry.Command, "~/"); inHome {
		entry.Command = filepath.Join(cfg.Source.Host.Home, rest)
	}
	c := command{entry: entry}
	for name, value := range cfg.Source.Env.All() { // The owner's script may need a key.
		c.env = append(c.env, name+"="+value)
	}
	if _, err := exec.LookPath(entry.Command); err != nil {
		e.fault = errors.New("there is no such program")
	} else if strings.TrimSuffix(e.name, ".exe") == whisperProgram {
		c.ffmpeg, e.fault = findFFmpeg()
	}
	e.run = c.run
	return e
}

func (c command) run(ctx context.Context, r Recording) (string, error) {
	select {
	case running <- struct{}{}:
		defer func() { <-running }()
	case <-ctx.Done():
		return "", ctx.Err()
	}
	dir, err := os.MkdirTemp("", "chela-speech-")
	if err != nil {
		return "", err
	}
	defer os.RemoveAll(dir)
	path := filepath.Join(dir, "recording."+r.extension())
	if err := save(path, r.reader()); err != nil {
		return "", err
	}
	if c.ffmpeg != "" {
		path, err = c.decode(ctx, path)
		if err != nil {
			return "", err
		}
	}
	output := filepath.Join(dir, "stdout")
	if err := c.execute(ctx, c.argv(path, r.MediaType), output); err != nil {
		return "", err
	}
	// A program that is told where to write its transcript prints its progress instead.
	if written, _ := filepath.Glob(filepath.Join(dir, "*.txt")); len(written) > 0 {
		output = written[0]
	}
	text, err := textfile.ReadFile(output, maxOutputBytes)
	return text.Content, err
}

// argv fills in OpenClaw's placeholders.
func (c command) argv(path, mediaType string) []string {
	dir := filepath.Dir(path)
	fill := strings.NewReplacer(
		"{{AttachmentPath}}", path, "{{MediaPath}}", path, "{input}", path,
		"{{AttachmentDir}}", dir, "{{MediaDir}}", dir, "{{OutputDir}}", dir, "{{OutputBase}}", filepath.Join(dir, "transcript"),
		"{{AttachmentContentType}}", mediaType, "{{MediaType}}", mediaType,
		"{{Language}}", c.entry.Language, "{{Prompt}}", c.entry.Prompt,
	)
	argv := slices.Concat([]string{c.entry.Command}, c.entry.Args)
	for i, arg := range c.entry.Args {
		argv[i+1] = fill.Replace(arg)
	}
	return argv
}

// execute runs a program with its standard output in a file, whose folder it works in.
func (c command) execute(ctx context.Context, argv []string, output string) error {
	stdout, err := os.Create(output)
	if err != nil {
		return err
	}
	defer stdout.Close()
	status, log, err := process.Run(ctx, process.Spec{Argv: argv, Dir: filepath.Dir(output), Env: c.env, Stdout: stdout})
	if err != nil || status.OK() {
		return err
	}
	log = strings.TrimSpace(log)
	return fmt.Errorf("%s failed (%v): %.200s", filepath.Base(argv[0]), status, log[strings.LastIndexByte(log, '\n')+1:])
}

func save(path string, data io.Reader) error {
	file, err := os.Create(path)
	if err != nil {
		return err
	}
	_, err = io.Copy(file, data)
	return errors.Join(err, file.Close())
}
