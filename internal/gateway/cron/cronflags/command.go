package cronflags

import (
	"errors"
	"slices"

	"github.com/spf13/cobra"
)

// commandFlags are those with which OpenClaw schedules a bare command, which it runs on the host with no approval and no model.
// They are known here only so that the refusal can say what to do.
func commandFlags() []string {
	return []string{"command", "command-argv", "command-cwd", "command-env", "command-input", "no-output-timeout-seconds", "output-max-bytes"}
}

const insteadOfCommand = `a job cannot be a bare command here, so nothing was scheduled or changed. A job is a turn of the model, which ` +
	`can run the command with exec, contained and approved as any other. Run this again with the same schedule and delivery, without ` +
	`--command, the other --command-* flags, --no-output-timeout-seconds and --output-max-bytes, and with these two in their place:
  --tools exec,process --message 'Run the command below once with exec. Reply with exactly what it prints, or with NO_REPLY if it ` +
	`prints nothing. If it fails, give its error. Command: COMMAND'
Write COMMAND as one shell line that starts in the workspace, with any cd, variables and input in it. Each run then costs two short ` +
	`calls to the model, so tell the user if it runs more often than hourly`

func defineCommandFlags(cmd *cobra.Command) {
	for _, name := range commandFlags() {
		cmd.Flags().String(name, "", "")
		cmd.Flags().Lookup(name).Hidden = true
	}
}

func refuseCommandFlags(cmd *cobra.Command) error {
	if slices.ContainsFunc(commandFlags(), cmd.Flags().Changed) {
		return errors.New(insteadOfCommand)
	}
	return nil
}
