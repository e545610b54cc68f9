package channel

import "github.com/chela-agent/chela/internal/config"

// Setup is what `chela channels add` tells and asks a person who sets up an account. With the zero value it asks nothing,
// and only switches the service on.
type Setup struct {
	// Title is the service's name as its makers write it. It defaults to [Service.Name].
	Title string
	// Summary says in a few words what the set-up takes, for the list of services.
	Summary string
	// Warning is shown before anything is asked, such as a risk that the owner takes.
	Warning string
	// Steps say how to get the inputs, a sentence or two each. They are shown as a numbered list.
	Steps []string
	// Inputs are asked for in this order.
	Inputs []Input
	// Contact says how to send the account a first direct message. The name that [Checker.Check] gives replaces "{name}".
	Contact string
	// Install returns the command that installs the program which an account lacks, or "". It is run in chela's source folder. It may be nil.
	Install func(Settings) string
}

// InstallCommand returns what [Setup.Install] says of an enabled account, even if its other settings are incomplete.
func (s Service) InstallCommand(cfg *config.Config, account string) string {
	all, _ := s.listAccounts(cfg) // Opening the account reports a list that cannot be read.
	for _, settings := range all {
		if settings.ID == account && s.Setup.Install != nil {
			return s.Setup.Install(settings)
		}
	}
	return ""
}

// An Input is one value of an account's config that a person gives at set-up.
type Input struct {
	// Key is the config key within the account, such as "botToken".
	Key string
	// Flags are the names of the command-line flags that give it, the usual one first.
	Flags []string
	// Label names it in a question and in the flag's help, such as "Bot token".
	Label string
	// Variable is the environment variable that the default account reads if the key is not set.
	Variable string
	// Secret keeps it from being shown as it is typed.
	Secret bool
	// IsFile says that it is the path of a file, which only a flag gives.
	IsFile bool
	// Optional lets it be left empty.
	Optional bool
	// Unless is the key of an earlier input that makes this one needless, as a token does a password.
	Unless string
	// Check refuses a value by its form alone, and says what a right one looks like. Its error never quotes the value. It may be nil.
	Check func(value string) error
}
