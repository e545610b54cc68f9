package route

import "github.com/chela-agent/chela/internal/config"

// OpenToAll returns the key by which an account answers any stranger's DM, or "".
func OpenToAll(cfg *config.Config, service, account string) string {
	a := routerOf(cfg).account(service, account)
	if a.DMPolicy == disabled || a.DMEnabled != nil && !*a.DMEnabled || !hasWildcard(a.AllowFrom) {
		return ""
	}
	return a.path + ".allowFrom"
}
