package execenv

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/mentions"
	"github.com/chela-agent/chela/internal/guard/outsider"
)

// guardedKeys is [keyring.keysFor] for a contained command. Once the turn has met outsiders' text, the
// command gets only the keys that it needs, and the owner is asked if it uses one other than as its skill does.
func (k keyring) guardedKeys(ctx context.Context, c Command) (commandKeys, error) {
	guard := k.env.Outsiders("exec")
	if !guard.Active() {
		return k.keysFor(ctx, c, true)
	}
	before, err := k.env.Grants.Held(ctx, grant.Key)
	if err != nil {
		return commandKeys{}, err
	}
	keys, err := k.keysFor(ctx, c, true)
	if err != nil || len(keys.Uses) == 0 {
		return keys, err
	}
	after, err := k.env.Grants.Held(ctx, grant.Key)
	if err != nil {
		return commandKeys{}, err
	}
	var unusual []string
	for _, use := range keys.Uses {
		// The owner has just been shown this very command.
		isNew := slices.ContainsFunc(after, func(g grant.Grant) bool { return g.Target == use.Name && !slices.Contains(before, g) })
		switch {
		case !use.Needed:
			keys.Spared = append(keys.Spared, use.Name)
		case !use.AsSkillDoes && !isNew && (use.Skill != "" || !onlyPassesKey(c, use.Name)):
			unusual = append(unusual, use.Name)
		}
	}
	keys.Uses = slices.DeleteFunc(keys.Uses, func(use keyUse) bool { return !use.Needed })
	if len(unusual) == 0 {
		return keys, nil
	}
	err = guard.Confirm(ctx, outsider.Act{
		What: "give this command the key " + strings.Join(slices.Compact(unusual), ", "), Detail: c.shown(),
		Instead: "Running the skill's own script by itself, or its curl command as written, needs no permission.",
	})
	if err != nil {
		return commandKeys{}, fmt.Errorf("the command was not run: %w", err)
	}
	return keys, nil
}

// onlyPassesKey reports whether a command does no more with a key than hand it to installed programs,
// as in KEY="$KEY" gh pr list. That is the ordinary use of one which is for no skill.
func onlyPassesKey(c Command, name string) bool {
	rest := strings.ReplaceAll(c.Text, name+`="$`+name+`" `, "")
	isOther := func(call mentions.Call) bool {
		return len(call.Assigns) > 0 || !call.IsLocal() && (call.InstalledProgram() == "" || call.InstalledProgram() != call.Words[0])
	}
	return len(c.Env) == 0 && !strings.Contains(rest, name) && !mentions.CanReadAnyVariable(rest) &&
		!slices.ContainsFunc(mentions.Calls(rest), isOther)
}

// shown returns a command as the owner must see it to judge it.
func (c Command) shown() string {
	text := strings.Join(append(slices.Clone(c.Env), c.Text), " ")
	if c.Dir != "" {
		text = "cd " + c.Dir + " && " + text
	}
	if c.Stdin {
		text += "\n# It runs in the background, and the model can write to its input."
	}
	return text
}
