package provider

// Names lists the built-in providers, the best known first.
func Names() (names []string) {
	for _, b := range builtins {
		names = append(names, b.name)
	}
	return names
}
