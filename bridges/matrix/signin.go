package main

import (
	"context"
	"strings"

	"github.com/chela-agent/chela/bridge"
)

// SignIn implements [bridge.Authenticator]. It asks for a password if the config has none and no usable token, and does not keep it.
func (a *account) SignIn(ctx context.Context, user bridge.Dialogue) (bridge.Account, error) {
	who, problem := a.Check(ctx)
	s := a.dialer.settings
	if problem == nil || classify(problem).Kind != bridge.SignedOut || s.Password != "" || s.Homeserver == "" {
		return who, problem
	}
	cause := strings.TrimSuffix(problem.Error(), signInHint)
	notice := bridge.Notice{Text: "The password is needed, since " + cause + ". It is used once, and not kept."}
	if err := user.Show(ctx, notice); err != nil {
		return who, err
	}
	userID, password, err := askCredentials(ctx, user, s.UserID)
	if err != nil {
		return who, err
	}
	if _, err := a.dialer.logIn(ctx, userID, password, ""); err != nil {
		return who, classify(err)
	}
	return a.Check(ctx)
}

func askCredentials(ctx context.Context, user bridge.Dialogue, known string) (userID, password string, err error) {
	userID = known
	if userID == "" {
		userID, err = user.Ask(ctx, bridge.Question{Text: "The bot's user id, such as @bot:example.org"})
		if err != nil {
			return "", "", err
		}
	}
	password, err = user.Ask(ctx, bridge.Question{Text: "The bot's password", Secret: true})
	return strings.TrimSpace(userID), password, err
}
