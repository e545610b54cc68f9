package config

import (
	"github.com/chela-agent/chela/internal/config/schema"
	"github.com/chela-agent/chela/internal/config/source"
)

// CurrentSchema is [Schema] with the keys of the bridges that the host's config names now, if that can be read.
func CurrentSchema(host Host) *schema.Schema {
	if src, err := source.Read(host, nil); err == nil {
		host = src.Host
	}
	return Schema(host)
}
