package doctor

import (
	"context"
	"strings"

	"github.com/chela-agent/chela/internal/guard/container"
)

// ContainerSubject is the subject of the finding that commands cannot be contained.
const ContainerSubject = "the container"

// probe tries the walls of the container. A check that is cut short finds nothing.
func (s Surroundings) probe(ctx context.Context) error {
	limited, cancel := s.limit(ctx)
	defer cancel()
	if err := container.Probe(limited); limited.Err() == nil {
		return err
	}
	return nil
}

// container reports why the agent's commands cannot be contained, unless fault is nil.
func (c *agentChecker) container(fault error) {
	if fault != nil {
		cause := strings.ReplaceAll(fault.Error(), "\n", "; ")
		c.add(Unsafe, ContainerSubject, "commands cannot be contained, so most need your approval: "+cause, container.Remedy(fault))
	}
}
