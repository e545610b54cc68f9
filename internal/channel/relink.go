package channel

import (
	"fmt"
	"log/slog"

	"github.com/chela-agent/chela/internal/config"
)

// A SignInKeeper is a [Channel] that can tell, without connecting, whether its account has ever signed in.
type SignInKeeper interface {
	HasSignedIn() bool
}

// An UnlinkedAccount is one that the config switches on, and that works only once it has been linked by a dialogue.
type UnlinkedAccount struct {
	Service, ID string
	Relink      string // as [Service.Relink]
}

// Command returns the command that links the account.
func (a UnlinkedAccount) Command() string { return AddCommand(a.Service, a.ID) }

// AddCommand returns the command line that sets up an account, or signs it in again.
func AddCommand(service, account string) string {
	if account == DefaultAccount {
		return "chela channels add " + service
	}
	return fmt.Sprintf("chela channels add %s --account %s", service, account)
}

// UnlinkedAccounts returns those of a config that have never been linked. It starts no program.
func UnlinkedAccounts(cfg *config.Config) (unlinked []UnlinkedAccount) {
	for _, service := range ServicesOf(cfg) {
		if service.Relink == "" {
			continue
		}
		for _, account := range service.accounts(cfg, slog.New(slog.DiscardHandler)) {
			if keeper, ok := account.Channel.(SignInKeeper); ok && !keeper.HasSignedIn() {
				unlinked = append(unlinked, UnlinkedAccount{service.Name, account.ID, service.Relink})
			}
			account.Close()
		}
	}
	return unlinked
}
