package bridge

// HasSignedIn implements [channel.SignInKeeper].
func (a *account) HasSignedIn() bool {
	r := a.dir.load()
	return !r.SignedIn.IsZero() || r.Status.Connected
}
