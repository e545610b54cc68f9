package command

// IsAnswered reports whether a message is only commands, which are answered without a turn.
func IsAnswered(message string) bool {
	commands, text := split(message)
	return len(commands) > 0 && text == "" && commands[len(commands)-1].run != nil
}
