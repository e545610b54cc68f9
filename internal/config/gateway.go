package config

import (
	"fmt"
	"strconv"
)

// Gateway holds the settings of the gateway and its HTTP server.
type Gateway struct {
	Network   Part[Network]     `key:"gateway"`
	Auth      Part[GatewayAuth] `key:"gateway.auth"`
	ControlUI Part[ControlUI]   `key:"gateway.controlUi"`
	// ChatCompletions switches the OpenAI endpoints, which are on unless set.
	ChatCompletions Part[Switch]      `key:"gateway.http.endpoints.chatCompletions"`
	Concurrency     Part[Concurrency] `key:"agents.defaults"`
	Queue           Part[Queue]       `key:"messages.queue"`
}

// Network says where the gateway listens. What is unset is nil or zero.
type Network struct {
	Port *int   `key:"port"`
	Bind string `key:"bind"`
	Host string `key:"customBindHost"`
	TLS  bool   `key:"tls.enabled"`
}

// PortIn returns the gateway's port, which a variable of the environment overrides.
func (n Network) PortIn(env *Environment) (uint16, error) {
	const (
		defaultPort = 18789
		variable    = "OPENCLAW_GATEWAY_PORT"
	)
	source, text := variable, env.Get(variable)
	switch {
	case text != "":
	case n.Port != nil:
		source, text = "gateway.port", strconv.Itoa(*n.Port)
	default:
		return defaultPort, nil
	}
	port, err := strconv.ParseUint(text, 10, 16)
	if err != nil {
		return 0, fmt.Errorf("%s is %q, not a port from 0 to 65535", source, text)
	}
	return uint16(port), nil
}

// GatewayAuth says what a caller of the gateway must send.
type GatewayAuth struct {
	Mode     string `key:"mode"`
	Token    Text   `key:"token,secret"`
	Password Text   `key:"password,secret"`
}

// ControlUI holds the settings of the dashboard.
type ControlUI struct {
	AllowedOrigins []string `key:"allowedOrigins"`
}

// Concurrency bounds the turns that run at once.
type Concurrency struct {
	MaxConcurrent int `key:"maxConcurrent"`
}
