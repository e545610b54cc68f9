package gemini

import "encoding/json"

// A Content is one message of a request or of a reply.
type Content struct {
	Role  string `json:"role,omitempty"`
	Parts []Part `json:"parts"`
}

// A Part has one of Text, Data, Call and Result.
type Part struct {
	Text      string  `json:"text,omitempty"`
	Thought   bool    `json:"thought,omitempty"` // the text is a summary of thinking
	Data      *Blob   `json:"inlineData,omitempty"`
	Call      *call   `json:"functionCall,omitempty"`
	Result    *result `json:"functionResponse,omitempty"`
	Signature string  `json:"thoughtSignature,omitempty"`
}

// A Blob is a file that is sent within a request.
type Blob struct {
	MediaType string `json:"mimeType"`
	Data      []byte `json:"data"`
}

type call struct {
	ID        string          `json:"id,omitempty"`
	Name      string          `json:"name"`
	Arguments json.RawMessage `json:"args"`
}

type result struct {
	ID       string `json:"id,omitempty"`
	Name     string `json:"name"`
	Response struct {
		Output string `json:"output,omitempty"`
		Error  string `json:"error,omitempty"`
	} `json:"response"`
}
