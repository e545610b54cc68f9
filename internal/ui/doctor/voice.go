package doctor

import (
	"slices"

	"github.com/chela-agent/chela/internal/agent"
	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/provider/speech"
)

// checkVoice reports a config that counts on transcripts and cannot have them, and the entries of tools.media that chela does not use.
func checkVoice(c *collector, s *agent.Session) {
	cfg := s.Runtime.Config
	settings, err := cfg.Speech.Get()
	if err != nil { // It is among the config's faults.
		return
	}
	if slices.ContainsFunc(settings.Shared, func(entry config.Transcriber) bool { return !speech.IsForAudio(entry) }) {
		without := withoutFeature[config.MediaModels]
		c.addLoss(Lost, string(config.MediaModels), "of tools.media.models chela uses only those for audio, so "+without.effect, without.instead)
	}
	wanted := cfg.Source.Root.Find("tools", "media", "audio") != nil || slices.ContainsFunc(settings.Shared, speech.IsForAudio)
	if !wanted || !settings.Enabled {
		return
	}
	if err := (speech.Transcriber{Models: s.Runtime.Models, Agent: s.Agent}).Check(); err != nil {
		c.addLoss(Broken, "voice notes", "nothing can transcribe them; "+err.Error(), "mend that, or choose another way from `chela docs voice`")
	}
}
