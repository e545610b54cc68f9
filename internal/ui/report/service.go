package report

import (
	"fmt"

	"github.com/chela-agent/chela/internal/setup/service"
)

// Service says how the gateway's service stands.
type Service struct {
	*service.Service
	service.Status
	// Gateway is nil if it was not looked for. One may run outside the service.
	Gateway *Gateway `json:"gateway,omitempty"`
	Advice  string   `json:"advice,omitempty"`
}

func (s Service) String() string {
	t := newTable("<<")
	t.row("Service", fmt.Sprintf("%s is %s", s.Name, s.State))
	if s.State != service.Absent {
		t.row("File", s.File)
		t.row("Log", s.Log)
	}
	if s.Gateway != nil {
		t.row("Gateway", s.Gateway.text())
	}
	if s.Advice != "" {
		t.row("Note", s.Advice)
	}
	return t.String()
}
