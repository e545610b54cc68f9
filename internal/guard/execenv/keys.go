package execenv

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/chela-agent/chela/internal/config"
	"github.com/chela-agent/chela/internal/guard/approval"
	"github.com/chela-agent/chela/internal/guard/grant"
	"github.com/chela-agent/chela/internal/guard/mentions"
	"github.com/chela-agent/chela/internal/guard/needs"
	"github.com/chela-agent/chela/internal/guard/policy"
	"github.com/chela-agent/chela/skills"
)

// A keyUse is a key that a command gets.
type keyUse struct {
	Name string
	// Skill is the skill that it is given for, or "".
	Skill string
	// Needed says that the command reads the key, or runs the skill. A key of skills.entries goes to other commands too.
	Needed bool
	// AsSkillDoes says that the command does nothing with the key but what the skill does.
	AsSkillDoes bool

	value string
}

// commandKeys are the keys that one command gets.
type commandKeys struct {
	Uses []keyUse
	// Notes tell the model of the keys that the command's skill names, and did not get.
	Notes []string
	// Spared are keys of skills.entries that the command would have had, but for outsiders' text.
	Spared []string
}

// pairs returns the keys as NAME=value, to follow the rest of the command's environment.
func (k commandKeys) pairs() []string {
	pairs := make([]string, len(k.Uses))
	for i, use := range k.Uses {
		pairs[i] = use.Name + "=" + use.value
	}
	return pairs
}

// A keyring decides which keys each of a run's commands gets.
type keyring struct{ env *Environment }

func (e *Environment) keyring() keyring { return keyring{e} }

// environ returns the environment of a command, without any key. A later pair replaces an earlier one.
func (k keyring) environ() []string {
	env := k.env.Config.Env.ForChild()
	for _, skill := range k.env.Skills {
		entry := k.env.Config.Env.OfEntry(skill.Key, skill.PrimaryEnv)
		for _, name := range slices.Sorted(maps.Keys(entry)) {
			if !isKeyOf(skill, name) {
				env = append(env, name+"="+entry[name])
			}
		}
	}
	return append(env, "PATH="+k.env.Host().searchPath())
}

// isKeyOf reports whether a variable of a skill's entry is a key, and not a setting.
func isKeyOf(skill skills.Skill, name string) bool {
	return config.IsSecretName(name) || name == skill.PrimaryEnv
}

// keysFor returns the keys that a command gets: those of skills.entries, and those that it needs and has been granted. It asks for
// any other that it needs. For a contained command, the question also offers the folders and hosts that the key's skill names, and
// is put if only folders are lacking, since none can be added once the command runs. Without a key that it reads itself, a command
// is refused; without one that only its skill names, it runs, and the notes say so.
func (k keyring) keysFor(ctx context.Context, c Command, contained bool) (commandKeys, error) {
	command := k.env.Needs.OfCommand(c.Text, k.env.Access.HostPath(c.Dir))
	keys := commandKeys{Uses: k.entryKeys(command)}
	named, err := k.namedKeys(ctx, command, keys.Uses)
	if err != nil {
		return commandKeys{}, err
	}
	wanted := slices.Clone(named)
	for _, skill := range command.Skills {
		wanted = append(wanted, k.env.Needs.KeysOf(skill)...)
	}
	if contained && asksForFolders(k.env.Params) {
		wanted = append(wanted, command.Folders()...)
	}
	refusal, err := k.requireForCommand(ctx, c, command, wanted, contained)
	if err != nil {
		return commandKeys{}, err
	}
	for _, need := range wanted {
		held, err := k.env.Grants.Has(ctx, need)
		switch {
		case err != nil:
			return commandKeys{}, err
		case !held && slices.Contains(named, need):
			return commandKeys{}, cmp.Or(refusal, policy.Refusal("the grant of "+need.Target+" has been revoked"))
		case !held:
			keys.Notes = append(keys.Notes, fmt.Sprintf("the command ran without %s, which its skill names", k.env.Access.Show(need.Target)))
		case need.Kind == grant.Key:
			keys.Uses = append(keys.Uses, k.useOf(command, need))
		default:
			keys.Notes = append(keys.Notes, makeFolder(need)...)
		}
	}
	if len(keys.Notes) > 0 && refusal != "" {
		keys.Notes = append(keys.Notes, string(refusal))
	}
	for i := range keys.Uses { // A variable can make a program load other code, or send its requests elsewhere.
		keys.Uses[i].AsSkillDoes = keys.Uses[i].AsSkillDoes && len(c.Env) == 0
	}
	if mentions.ListsVariables(c.Text) {
		keys.Notes = append(keys.Notes, k.explainWithheld(keys, k.env.Needs.Withheld())...)
	}
	return keys, nil
}

// requireForCommand asks for what a command lacks of what it wants. It returns a refusal apart from any other error.
func (k keyring) requireForCommand(
	ctx context.Context, c Command, command needs.Command, wanted []grant.Grant, contained bool,
) (policy.Refusal, error) {
	if len(wanted) == 0 {
		return "", nil
	}
	missing, err := k.env.Grants.Missing(ctx, wanted...)
	if err != nil || len(missing) == 0 {
		return "", err
	}
	var also []grant.Grant
	if contained {
		also = k.env.offerable(command.Around(missing[0]))
	}
	err = k.env.Grants.Require(ctx, k.requestFor(c, missing), also...)
	if refusal, refused := errors.AsType[policy.Refusal](err); refused {
		return refusal, nil
	}
	return "", err
}

// requestFor returns the question for the keys and folders that a command lacks. Once the model has read
// outsiders' text, a yes to a key also stands for this use of it, so the question shows the whole command.
func (k keyring) requestFor(c Command, missing []grant.Grant) approval.Request {
	guard, isReserved := k.env.Outsiders("exec"), k.env.Config.Env.Reserved()
	request := approval.Request{Script: c.Text, Grants: missing}
	var reasons []string
	for _, need := range missing {
		if need.Kind == grant.Key && guard.Active() {
			request.Question, request.Script = "May I give this command a key?", c.shown()
		}
		if need.Kind == grant.Key && isReserved(need.Target) {
			reasons = append(reasons, need.Target+" is the key of a model provider or a chat service")
		}
	}
	request.Reason = guard.AddReason(strings.Join(reasons, "; "))
	return request
}

// entryKeys returns the keys that skills.entries gives to the run's skills.
func (k keyring) entryKeys(command needs.Command) (uses []keyUse) {
	for _, skill := range k.env.Skills {
		entry := k.env.Config.Env.OfEntry(skill.Key, skill.PrimaryEnv)
		for _, name := range slices.Sorted(maps.Keys(entry)) {
			if isKeyOf(skill, name) {
				uses = append(uses, keyUse{
					Name: name, Skill: skill.Name, value: entry[name],
					Needed: command.Runs(skill) || slices.Contains(command.Named.Read, name), AsSkillDoes: command.UsesKeyAs(skill, name),
				})
			}
		}
	}
	return uses
}

// namedKeys returns the grants for the withheld keys that a command reads itself, other than those that it is given.
// Of the skills that name a key, it takes one that has been granted it.
func (k keyring) namedKeys(ctx context.Context, command needs.Command, given []keyUse) (named []grant.Grant, err error) {
	for _, name := range command.NamedKeys() {
		if slices.ContainsFunc(given, func(use keyUse) bool { return use.Name == name }) {
			continue
		}
		held, err := k.env.Grants.Held(ctx, grant.Key)
		if err != nil {
			return nil, err
		}
		need := grant.Grant{Kind: grant.Key, Target: name}
		for _, skill := range command.SkillsNaming(name) {
			forSkill := grant.Grant{Kind: grant.Key, Target: name, Skill: skill.Name}
			if need.Skill == "" || slices.Contains(held, forSkill) {
				need = forSkill
			}
		}
		named = append(named, need)
	}
	return named, nil
}

func (k keyring) useOf(command needs.Command, key grant.Grant) keyUse {
	use := keyUse{Name: key.Target, Skill: key.Skill, Needed: true, value: k.env.Config.Env.Get(key.Target)}
	if at := slices.IndexFunc(k.env.Skills, func(skill skills.Skill) bool { return skill.Name == key.Skill }); at >= 0 {
		use.AsSkillDoes = command.UsesKeyAs(k.env.Skills[at], key.Target)
	}
	return use
}

// explainFailure returns notes for the model on the withheld keys that a failed command's output names.
func (k keyring) explainFailure(keys commandKeys, output string) []string {
	if len(keys.Notes) > 0 {
		return nil
	}
	isAbsent := func(name string) bool { return !strings.Contains(output, name) }
	return k.explainWithheld(keys, slices.DeleteFunc(slices.Concat(k.env.Needs.Withheld(), keys.Spared), isAbsent))
}

// explainWithheld tells the model how to ask for those of some keys that a command did not get. A run of someone
// who is not an owner is not told what keys there are.
func (k keyring) explainWithheld(keys commandKeys, names []string) []string {
	names = slices.DeleteFunc(slices.Clone(names), func(name string) bool {
		return slices.ContainsFunc(keys.Uses, func(use keyUse) bool { return use.Name == name })
	})
	if len(names) == 0 || !k.env.Policy.Owner {
		return nil
	}
	const format = `set, but withheld from this command: %s. To ask for a key, run the same command with %[2]s="$%[2]s" in front`
	return []string{fmt.Sprintf(format, strings.Join(names, ", "), names[0])}
}

// grantsOf returns the grants by which a command has some of its keys.
func (k keyring) grantsOf(ctx context.Context, keys commandKeys) ([]grant.Grant, error) {
	if len(keys.Uses) == 0 {
		return nil, nil
	}
	held, err := k.env.Grants.Held(ctx, grant.Key)
	return slices.DeleteFunc(held, func(g grant.Grant) bool {
		return !slices.ContainsFunc(keys.Uses, func(use keyUse) bool { return use.Name == g.Target })
	}), err
}
