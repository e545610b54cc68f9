package needs

import (
	"slices"
	"strings"
	"unicode"

	"github.com/chela-agent/chela/internal/guard/address"
	"github.com/chela-agent/chela/internal/guard/mentions"
	"github.com/chela-agent/chela/skills"
)

// A topic tells the hosts of the service that a skill is about from the many others that a program names.
type topic struct {
	names     []string // the words in the names of the skill and its installed programs
	described []string // the words of its description
	links     []string
	libraries []string
	// hasProgram says that the skill runs an installed program, which may know hosts that the skill does not name.
	hasProgram bool
}

func newTopic(skill skills.Skill, list mentions.List, programs []string) topic {
	return topic{
		names: wordsOf(skill.Name + " " + strings.Join(programs, " ")), described: wordsOf(skill.Description),
		links: slices.DeleteFunc(slices.Clone(list.Links), isCodeSite), libraries: list.Libraries, hasProgram: len(programs) > 0,
	}
}

// filter returns a few of the hosts that a program or library names: those on a site that the skill links to or
// describes, or that is named like the skill or like that source. Those that look like an API's come first.
func (t topic) filter(hosts []string, source string) []string {
	names := slices.Concat(t.names, wordsOf(source))
	var apis, others []string
	for _, host := range hosts {
		site := address.Site(host)
		isRelated := isNamedLike(site, names) || slices.Contains(t.described, nameOf(site)) || len(onSite(t.links, site)) > 0
		switch {
		case !isRelated || isCodeSite(host):
		case isAPI(host):
			apis = append(apis, host)
		default:
			others = append(others, host)
		}
	}
	related := slices.Concat(apis, others)
	return related[:min(len(related), few)]
}

// siblings guesses at the hosts of a service whose client is a program or a library that could not be read. For each site that the
// skill links to and is named after, and on which no API is known, those are the customary api.SITE and the linked hosts.
func (t topic) siblings(known []string) (hosts []string) {
	for _, link := range t.links {
		site := address.Site(link)
		hasClient := t.hasProgram || isNamedLike(site, wordsOf(strings.Join(t.libraries, " ")))
		if !hasClient || !isNamedLike(site, t.names) || slices.ContainsFunc(onSite(known, site), isAPI) {
			continue
		}
		for _, host := range []string{"api." + site, link} {
			if !slices.Contains(hosts, host) && !isForPeople(host) && len(hosts) < few {
				hosts = append(hosts, host)
			}
		}
	}
	return hosts
}

func wordsOf(text string) []string {
	return strings.FieldsFunc(strings.ToLower(text), func(r rune) bool { return !unicode.IsLetter(r) && !unicode.IsDigit(r) })
}

func nameOf(site string) string {
	name, _, _ := strings.Cut(site, ".")
	return name
}

func onSite(hosts []string, site string) []string {
	return slices.DeleteFunc(slices.Clone(hosts), func(host string) bool { return address.Site(host) != site })
}

// isNamedLike reports whether a site's name is one of some words, or starts or ends with one that is too long to do so by chance.
func isNamedLike(site string, words []string) bool {
	const shortest = 4
	name := nameOf(site)
	return slices.ContainsFunc(words, func(word string) bool {
		return word == name || len(word) >= shortest && (strings.HasPrefix(name, word) || strings.HasSuffix(name, word))
	})
}

func isAPI(host string) bool { return strings.Contains(nameOf(host), "api") }

func isForPeople(host string) bool {
	return slices.Contains(strings.Fields("docs doc developer developers help support console dashboard blog status community"), nameOf(host))
}

// isCodeSite reports whether a host is one where programs are published, so that nearly every one names it.
func isCodeSite(host string) bool {
	return slices.Contains(strings.Fields("github.com gitlab.com npmjs.com npmjs.org pypi.org"), address.Site(host)) ||
		strings.HasSuffix(host, ".githubusercontent.com") || strings.HasSuffix(host, ".readthedocs.io")
}
