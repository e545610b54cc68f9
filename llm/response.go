package llm

// A Response is the model's whole answer to one request.
type Response struct {
	Message Message
	Stop    Stop
	Usage   Usage
	// Refusal is the reason that the provider gave for [Refused], if any.
	Refusal string
	// Flex says that the tier of [Request.Flex] gave the answer.
	Flex bool
	// Cost is what the provider says that it billed, in US dollars. It is nil if the provider does not say.
	Cost *float64
}

// Stop says why the model stopped.
type Stop int

// The reasons to stop.
const (
	Finished Stop = iota // with or without tool calls
	Cut                  // by MaxTokens or the window; the last call may be incomplete
	Paused               // the provider wants the request again, with this message appended
	Refused              // never with tool calls: those made before the provider stepped in must not run
)

// Usage counts tokens as the provider billed them. The three kinds of input do
// not overlap, whatever the provider's own convention. All are zero if it sent none.
type Usage struct {
	Fresh      int `json:"input"`
	CacheRead  int `json:"cacheRead"`
	CacheWrite int `json:"cacheWrite"`
	Output     int `json:"output"`
	// LongWrite is the part of CacheWrite that was written for the long lifetime.
	LongWrite int `json:"longWrite,omitempty"`
}

// Input is the size of the request.
func (u Usage) Input() int { return u.Fresh + u.CacheRead + u.CacheWrite }

// Add returns the sum of two usages.
func (u Usage) Add(v Usage) Usage {
	return Usage{u.Fresh + v.Fresh, u.CacheRead + v.CacheRead, u.CacheWrite + v.CacheWrite, u.Output + v.Output, u.LongWrite + v.LongWrite}
}
