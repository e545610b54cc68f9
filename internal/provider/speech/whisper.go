package speech

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"

	"github.com/chela-agent/chela/internal/config"
)

const (
	whisperProgram = "whisper-cli"
	// blankAudio is what whisper.cpp writes for silence.
	blankAudio = "[BLANK_AUDIO]"
	// maxSoundBytes is two hours of what Whisper reads. A few megabytes of a recording can expand to days.
	maxSoundBytes = 2 * 3600 * 32_000
)

// whisperEngine returns whisper.cpp, as it is installed on this machine.
func whisperEngine(cfg *config.Config, options config.SpeechOptions) engine {
	folder := filepath.Join(cfg.StateDir, "models")
	model := cmp.Or(cfg.Env.Get("WHISPER_CPP_MODEL"),
		largestModel(folder, "/opt/homebrew/share/whisper-cpp", "/usr/local/share/whisper-cpp", "/usr/share/whisper-cpp"))
	args := []string{
		"--model", model, "--language", cmp.Or(options.Language, "auto"), "--no-timestamps", "--no-prints", "--file", "{{AttachmentPath}}",
	}
	if options.Prompt != "" {
		args = append(args, "--prompt", "{{Prompt}}")
	}
	e := commandEngine(cfg, config.Transcriber{Command: whisperProgram, Args: args, SpeechOptions: options})
	e.name = "whisper.cpp"
	if _, err := exec.LookPath(whisperProgram); err != nil {
		e.fault = errors.New("it is not installed; install it, or name a provider in tools.media (`chela docs voice`)")
	} else if model == "" {
		e.fault = fmt.Errorf("it has no model; put one, such as ggml-base.bin, in %s (`chela docs voice`)", folder)
	}
	return e
}

// largestModel returns the largest, and so the most accurate, in the first folder that has any.
func largestModel(folders ...string) (largest string) {
	var most int64
	for _, folder := range folders {
		files, _ := os.ReadDir(folder) // Most are not there.
		for _, file := range files {
			path := filepath.Join(folder, file.Name())
			info, err := os.Stat(path)
			isModel := strings.HasPrefix(file.Name(), "ggml-") && strings.HasSuffix(file.Name(), ".bin")
			if err == nil && isModel && info.Size() > most {
				largest, most = path, info.Size()
			}
		}
		if largest != "" {
			break
		}
	}
	return largest
}

func findFFmpeg() (string, error) {
	path, err := exec.LookPath("ffmpeg")
	if err != nil {
		return "", errors.New("it needs ffmpeg to read voice notes; install that")
	}
	return path, nil
}

// decode writes a recording as the plain sound that whisper.cpp reads, and returns the new file's path.
func (c command) decode(ctx context.Context, path string) (string, error) {
	dir := filepath.Dir(path)
	sound := filepath.Join(dir, "sound.wav")
	// Only formats that hold their own sound are read. A playlist could name any file or address.
	argv := []string{
		c.ffmpeg, "-nostdin", "-loglevel", "error", "-protocol_whitelist", "file",
		"-format_whitelist", "ogg,mov,matroska,mp3,wav,flac,aac,amr", "-i", path,
		"-vn", "-ac", "1", "-ar", "16000", "-fs", fmt.Sprint(maxSoundBytes), sound,
	}
	if err := c.execute(ctx, argv, filepath.Join(dir, "stdout")); err != nil {
		return "", err
	}
	info, err := os.Stat(sound)
	if err == nil && info.Size() >= maxSoundBytes {
		err = errors.New("the recording lasts over two hours")
	}
	return sound, err
}
