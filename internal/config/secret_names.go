package config

import (
	"path/filepath"
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/config/source"
)

// This file judges by a name or by a value what is a secret, and whose.

const shortestMasked = 8

// DatabaseVariable names the PostgreSQL database. It is a secret, with or without a password in it.
const DatabaseVariable = "CHELA_DATABASE_URL"

// isMaskable leaves out what also stands in ordinary text: short values, plain
// words such as "postgres", and the paths of key files.
func isMaskable(value string) bool {
	isWord := len(value) < 12 && !strings.ContainsFunc(value, func(r rune) bool { return !unicode.IsLetter(r) })
	isPath := filepath.IsAbs(value) && filepath.Dir(value) != value[:1] && source.Exists(filepath.Dir(value))
	return len(value) >= shortestMasked && !isWord && !isPath
}

// IsSecretName judges a variable, a header or a config key by its name.
func IsSecretName(name string) bool {
	name = strings.ToUpper(name)
	last := name[strings.LastIndexAny(name, "_-")+1:]
	switch last {
	case "FILE", "PATH", "DIR", "SOCK", "URL":
		return name == DatabaseVariable
	}
	if strings.HasPrefix(name, "GIT_CONFIG_KEY_") { // Git fails without it.
		return false
	}
	for word := range strings.FieldsFuncSeq(name, func(r rune) bool { return r == '_' || r == '-' }) {
		if isSecretWord(word, word == name) {
			return true
		}
	}
	return false
}

func isSecretWord(word string, alone bool) bool {
	switch word {
	case "KEY", "KEYS", "PASS", "PWD", "PAT", "AUTH", "CREDENTIALS":
		return !alone
	}
	return slices.ContainsFunc([]string{
		"TOKEN", "SECRET", "PASSWORD", "PASSWD", "PASSPHRASE", "AUTHORIZATION", "COOKIE",
		"APIKEY", "ACCESSKEY", "SECRETKEY", "PRIVATEKEY", "ENCRYPTKEY",
	}, func(ending string) bool { return strings.HasSuffix(word, ending) })
}

// isSkillCredential reports whether name is that of a key, and of none that
// belongs to chela, a model provider or a chat service.
func isSkillCredential(name string, channels source.ChannelSpecs) bool {
	owner, _, _ := strings.Cut(name, "_")
	return isCredentialName(name) && !isServiceName(name, channels) && !slices.Contains([]string{
		"CLAWHUB", "ANTHROPIC", "OPENAI", "GEMINI", "GOOGLE", "OPENROUTER", "DEEPSEEK", "OLLAMA",
	}, owner)
}

// isServiceName reports whether a variable belongs to the gateway or a chat service.
func isServiceName(name string, channels source.ChannelSpecs) bool {
	owner, _, _ := strings.Cut(name, "_")
	return slices.Contains([]string{"CHELA", "OPENCLAW", "CLAWDBOT"}, owner) || channels.OwnVariable(name)
}

func isCredentialName(name string) bool {
	last := name[strings.LastIndexByte(name, '_')+1:]
	return source.IsVariableName(name) && last != name && slices.Contains([]string{"KEY", "TOKEN", "SECRET", "PASSWORD"}, last)
}

// providerPrefixes start the names of the variables in which model providers' keys are kept.
// GOOGLE alone is not among them, since most of Google's keys are for other services.
var providerPrefixes = strings.Fields(`
	AI_GATEWAY ANTHROPIC AWS_BEARER_TOKEN AZURE_OPENAI CEREBRAS CLAUDE DEEPSEEK GEMINI GOOGLE_API GROQ HF HUGGINGFACE MINIMAX MISTRAL
	MOONSHOT OLLAMA OPENAI OPENROUTER SYNTHETIC TOGETHER VOYAGE XAI ZAI`)

func isProviderName(name string) bool {
	return slices.ContainsFunc(providerPrefixes, func(prefix string) bool { return strings.HasPrefix(source.FoldName(name), prefix+"_") })
}

// holdsAny reports whether a value has one of the secrets in it. A short secret counts only as the whole value.
func holdsAny(value string, secrets []string) bool {
	return slices.ContainsFunc(secrets, func(secret string) bool {
		return value == secret || len(secret) >= shortestMasked && strings.Contains(value, secret)
	})
}
